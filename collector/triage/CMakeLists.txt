pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET GLOBAL expat)
pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

target_link_libraries(collector PRIVATE PkgConfig::EXPAT PkgConfig::LIBARCHIVE PkgConfig::ZLIB)
