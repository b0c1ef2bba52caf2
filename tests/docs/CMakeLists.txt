add_executable(print_reference print_reference.c)
target_link_libraries(print_reference PRIVATE program)
add_executable(print_functions print_functions.c)
target_link_libraries(print_functions PRIVATE collector)

set(pages ${PROJECT_SOURCE_DIR}/docs/reference)
add_custom_target(reference-pages
  COMMAND print_reference operations > ${pages}/operations.md
  COMMAND print_reference rules > ${pages}/rules.md
  COMMAND print_functions > ${pages}/functions.md
  COMMAND hipshake help --markdown > ${pages}/options.md
  VERBATIM)

script_test(docs unit pages.sh)
script_test(docs_functions hip functions.sh)
