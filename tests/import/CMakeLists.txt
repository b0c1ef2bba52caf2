hipshake_test(import_traces unit SOURCES traces.c LIBRARIES program)

add_library(same_calls_check STATIC same_calls.c)
target_link_libraries(same_calls_check PUBLIC program)
add_executable(same_calls same_calls_main.c)
target_link_libraries(same_calls PRIVATE same_calls_check)
