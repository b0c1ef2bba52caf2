add_executable(hipshake-bare speed/bare.c speed/loops.c)
target_link_libraries(hipshake-bare PRIVATE runtime)
target_compile_options(hipshake-bare PRIVATE ${HIPSHAKE_LTO_COMPILE})
target_link_options(hipshake-bare PRIVATE ${HIPSHAKE_LTO_LINK})
set_target_properties(hipshake-bare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})

# hipshake-speed finds the helpers beside itself, as the command does.
add_executable(hipshake-speed speed/loops.c speed/main.c)
target_link_libraries(hipshake-speed PRIVATE supervisor runtime)
set_target_properties(hipshake-speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(hipshake-speed hipshake hipshake-bare)
