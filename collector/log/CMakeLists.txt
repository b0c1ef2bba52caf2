pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

target_sources(collector PRIVATE
  amdgpu.c crash.c exception.c frames.c job.c joiner.c keywords.c kinship.c pattern.c prefix.c reader.c runtime.c splitter.c stack.c
  status.c trace.c voice.c xid.c)
target_sources(collector PRIVATE context.c)
target_link_libraries(collector PRIVATE PkgConfig::PCRE2)
