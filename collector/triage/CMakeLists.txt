pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

target_link_libraries(collector PRIVATE PkgConfig::LIBARCHIVE PkgConfig::ZLIB)
