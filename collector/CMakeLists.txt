pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedTexts.cmake)
file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpus/known/*.txt)
# The names change only when a list comes or goes.
file(CONFIGURE OUTPUT list-names.txt CONTENT "${lists}")
add_custom_command(OUTPUT known_lists.c DEPENDS ${lists} ${script} ${CMAKE_CURRENT_BINARY_DIR}/list-names.txt VERBATIM
  COMMAND ${CMAKE_COMMAND} -E cat ${lists} > lists.txt
  COMMAND ${CMAKE_COMMAND} -DFILES=lists.txt -DPREFIX=known_ -DOUTPUT=known_lists.c -P ${script})

add_library(collector STATIC
  backtrace.c diff.c diff_gone.c diff_text.c environment.c example.c folder.c folder_lines.c folder_lock.c
  footprint.c history.c hit.c incident.c record.c resume.c
  incident_command.c journal_text.c json.c kernel_log.c kernel_tie.c known.c log_facts.c owner.c rate.c roster.c run.c
  scene.c series.c shipped.c signature.c summary.c together.c known_lists.c)
target_sources(collector PRIVATE credentials.c secrets.c)
target_sources(collector PRIVATE circumstances.c known_summary.c)
target_link_libraries(collector PUBLIC program journal PkgConfig::JANSSON PRIVATE PkgConfig::XXHASH m)

foreach(folder log merge report triage)
  add_subdirectory(${folder})
endforeach()
