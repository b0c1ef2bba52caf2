add_executable(hipshake
  conform.c diff.c doctor.c fuzz.c generate.c main.c merge.c options.c outcome.c probe.c replay.c report.c soak.c
  triage.c)
target_link_libraries(hipshake PRIVATE conform supervisor softgpu_settings)
set_target_properties(hipshake PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(hipshake hipshake-worker softgpu fuzz_targets)
