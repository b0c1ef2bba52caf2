add_executable(print_reference print_reference.c)
target_link_libraries(print_reference PRIVATE program)

set(pages ${PROJECT_SOURCE_DIR}/docs/reference)
add_custom_target(reference-pages
  COMMAND print_reference operations > ${pages}/operations.md
  COMMAND print_reference rules > ${pages}/rules.md
  COMMAND hipshake help --markdown > ${pages}/options.md
  VERBATIM)

script_test(docs unit pages.sh)
