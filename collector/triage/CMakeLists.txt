pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

target_sources(collector PRIVATE
  archive.c calls.c content.c gzip.c junit.c records.c repeats.c stream.c tally.c triage.c utf16.c walk.c)
target_link_libraries(collector PRIVATE PkgConfig::LIBARCHIVE PkgConfig::ZLIB)
