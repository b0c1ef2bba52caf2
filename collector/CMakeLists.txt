pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedTexts.cmake)
file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpus/known/*.txt)
# The names change only when a list comes or goes.
file(CONFIGURE OUTPUT list-names.txt CONTENT "${lists}")
add_custom_command(OUTPUT known_lists.c DEPENDS ${lists} ${script} ${CMAKE_CURRENT_BINARY_DIR}/list-names.txt VERBATIM
  COMMAND ${CMAKE_COMMAND} -E cat ${lists} > lists.txt
  COMMAND ${CMAKE_COMMAND} -DFILES=lists.txt -DPREFIX=known_ -DOUTPUT=known_lists.c -P ${script})

sources_in(sources . *)
add_library(collector STATIC ${sources} known_lists.c)
target_link_libraries(collector PUBLIC ipc PkgConfig::JANSSON PRIVATE softgpu_settings PkgConfig::XXHASH m)

foreach(folder coverage logs report triage)
  add_subdirectory(${folder})
endforeach()
