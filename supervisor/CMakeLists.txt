pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# It links nothing of stress/, and so never loads a GPU runtime.
sources_in(sources process options campaign compare fuzz)
add_library(supervisor STATIC ${sources})
target_link_libraries(supervisor PUBLIC collector locate search softgpu_settings PRIVATE PkgConfig::LIBDW PkgConfig::XXHASH)
