add_executable(hipshake
  bundle.c compare.c conform.c diff.c doctor.c emit_c.c fuzz.c generate.c main.c merge.c minimize.c
  option_table.c option_values.c options.c outcome.c probe.c replay.c report.c soak.c source.c triage.c)
target_sources(hipshake PRIVATE accept.c command_table.c help.c help_bash.c help_man.c)
target_link_libraries(hipshake PRIVATE bundle conform emit trials supervisor softgpu_settings)
set_target_properties(hipshake PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(hipshake hipshake-worker softgpu fuzz_targets)
