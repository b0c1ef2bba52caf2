add_custom_target(fuzzers)

# The part of the collector that the fuzzers reach. Instrumenting all of it would take longer than the fuzzing.
if(HIPSHAKE_FUZZ)
  set(collector ${PROJECT_SOURCE_DIR}/collector)
  file(GLOB log_sources CONFIGURE_DEPENDS ${collector}/logs/*.c)
  add_library(parsers STATIC ${log_sources} ${collector}/findings/known.c ${collector}/findings/signature.c
    ${collector}/json.c)
  pkg_check_modules(PARSERS REQUIRED IMPORTED_TARGET jansson libpcre2-8 libxxhash)
  target_link_libraries(parsers PUBLIC program PkgConfig::PARSERS)
endif()

# Each NAME.c is a libFuzzer target, which also needs a line in the script `run`. A build that doesn't fuzz still
# compiles it, for the warnings and for clang-tidy.
foreach(name known_parser log_reader program_parser trace_reader)
  if(HIPSHAKE_FUZZ)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE parsers)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE collector)
  endif()
  add_dependencies(fuzzers fuzz_${name})
endforeach()
