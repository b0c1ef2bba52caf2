# Each takes some seconds of real runs, so the sanitized build leaves them out.
if(HIPSHAKE_SANITIZE)
  return()
endif()

hipshake_test(pinned_rules hip SOURCES rules.c ../runtime/tested_runtime.c LIBRARIES stress locate)
add_dependencies(test_pinned_rules softgpu hipshake-root)

add_test(NAME pinned_interface COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/interface.sh ${PROJECT_BINARY_DIR})
set_tests_properties(pinned_interface PROPERTIES LABELS hip TIMEOUT 300)
