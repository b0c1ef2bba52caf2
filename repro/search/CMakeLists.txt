pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(search STATIC contest.c cuts.c cuts_numbers.c dry_run.c edit.c minimizer.c sequential.c tidy.c)
target_link_libraries(search PUBLIC program m PRIVATE PkgConfig::XXHASH)
