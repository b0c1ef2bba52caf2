pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(bundle STATIC
  bundle.c packing.c issue.c machine.c names.c pack.c record.c redact.c redact_context.c redact_home.c redact_program.c
  rocminfo.c unpack.c)
target_link_libraries(bundle PUBLIC collector PRIVATE emit PkgConfig::LIBARCHIVE PkgConfig::XXHASH PkgConfig::ZLIB)
