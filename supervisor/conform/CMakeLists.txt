set(folder ${PROJECT_SOURCE_DIR}/corpus/conform)
set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedCases.cmake)
file(GLOB programs CONFIGURE_DEPENDS ${folder}/*/*.prog)
# The list changes only when a program comes or goes.
file(CONFIGURE OUTPUT programs.txt CONTENT "${programs}")
add_custom_command(OUTPUT shipped.c DEPENDS ${programs} ${script} ${CMAKE_CURRENT_BINARY_DIR}/programs.txt VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=shipped.c -P ${script})

sources_in(sources .)
add_library(conform STATIC ${sources} shipped.c)
target_link_libraries(conform PUBLIC supervisor softgpu_settings PRIVATE search)
