pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(collector STATIC
  backtrace.c example.c folder.c incident.c journal_text.c json.c known.c log_facts.c rate.c run.c signature.c
  summary_json.c summary_text.c)
target_link_libraries(collector PUBLIC program journal PkgConfig::JANSSON PRIVATE PkgConfig::XXHASH m)

foreach(folder log report triage)
  add_subdirectory(${folder})
endforeach()
