add_custom_target(fuzzers)

# hipshake_fuzzer(NAME LIBRARY...): the libFuzzer target in NAME.c, which also needs a line in the script `run`.
# A build that doesn't fuzz still compiles it, for the warnings and for clang-tidy.
function(hipshake_fuzzer name)
  if(HIPSHAKE_FUZZ)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

hipshake_fuzzer(known_parser collector)
hipshake_fuzzer(log_reader collector)
hipshake_fuzzer(program_parser program)
