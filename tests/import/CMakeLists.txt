hipshake_test(import_traces unit SOURCES traces.c LIBRARIES program)

add_library(same_calls_check STATIC same_calls.c)
target_link_libraries(same_calls_check PUBLIC program)
add_executable(same_calls same_calls_main.c)
target_link_libraries(same_calls PRIVATE same_calls_check)

# Its C files are built with no sanitizer.
if(NOT HIPSHAKE_SANITIZE)
  add_test(NAME import_round_trip COMMAND ${PROJECT_SOURCE_DIR}/tests/bench/round-trip 6.3.3 4)
  set_tests_properties(import_round_trip PROPERTIES LABELS hip TIMEOUT 300 ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endif()
