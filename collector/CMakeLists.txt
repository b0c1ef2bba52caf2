pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(collector STATIC
  backtrace.c diff.c diff_gone.c diff_text.c environment.c example.c folder.c footprint.c history.c hit.c incident.c
  incident_command.c journal_text.c json.c kernel_log.c kernel_tie.c known.c log_facts.c owner.c rate.c roster.c run.c
  scene.c series.c signature.c summary.c together.c)
target_link_libraries(collector PUBLIC program journal PkgConfig::JANSSON PRIVATE PkgConfig::XXHASH m)

foreach(folder log merge report triage)
  add_subdirectory(${folder})
endforeach()
