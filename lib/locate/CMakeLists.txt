pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

sources_in(sources .)
add_library(locate STATIC ${sources})
target_link_libraries(locate PUBLIC ipc PRIVATE PkgConfig::XXHASH)
