pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

sources_in(sources .)
add_library(runtime STATIC ${sources})
target_link_libraries(runtime PUBLIC ipc program kernels PRIVATE kernel_images PkgConfig::XXHASH Threads::Threads ${CMAKE_DL_LIBS})
