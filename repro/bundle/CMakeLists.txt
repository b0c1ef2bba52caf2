pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

sources_in(sources .)
add_library(bundle STATIC ${sources})
target_link_libraries(bundle PUBLIC collector PRIVATE emit PkgConfig::LIBARCHIVE PkgConfig::XXHASH)
