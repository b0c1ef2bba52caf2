add_executable(bare-vmm bare_vmm.c)
target_link_libraries(bare-vmm PRIVATE runtime locate)
