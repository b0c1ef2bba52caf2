pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

sources_in(sources .)
add_library(search STATIC ${sources})
target_link_libraries(search PUBLIC program m PRIVATE PkgConfig::XXHASH)
