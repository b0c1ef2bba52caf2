# The engines' own parts are linked as they come, so the targets are built by any compiler, and need no instrumentation.
# An engine that isn't installed is left out, and `hipshake fuzz` then says what to install.

pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(harness STATIC breakpoints.c harness.c hits.c memos.c setting.c)
target_link_libraries(harness PUBLIC stress locate PkgConfig::XXHASH)

add_custom_target(fuzz_targets)

# fuzz_target(ENGINE LIBRARY...): hipshake-fuzz-ENGINE. It exports what an instrumented runtime calls, and nothing else.
function(fuzz_target engine)
  add_executable(hipshake-fuzz-${engine} ${engine}.c)
  target_link_libraries(hipshake-fuzz-${engine} PRIVATE ${ARGN} harness)
  target_link_options(hipshake-fuzz-${engine} PRIVATE -Wl,--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
  set_target_properties(hipshake-fuzz-${engine} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})
  add_dependencies(fuzz_targets hipshake-fuzz-${engine})
endfunction()

fuzz_target(plain)

# compiler_file(VARIABLE COMPILER NAME...): the path of the first of those files that the compiler has, if any.
function(compiler_file variable compiler)
  foreach(name ${ARGN})
    execute_process(COMMAND ${compiler} -print-file-name=${name} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}" AND NOT ${variable})
      set(${variable} ${path} CACHE FILEPATH "The compiler's ${name}" FORCE)
    endif()
  endforeach()
endfunction()

compiler_file(HIPSHAKE_LIBFUZZER ${HIPSHAKE_CLANG} libclang_rt.fuzzer-x86_64.a libclang_rt.fuzzer.a)
# A runtime may bring a newer libstdc++ than the system's, so libFuzzer gets a private one.
compiler_file(HIPSHAKE_STATIC_LIBSTDCXX ${CMAKE_C_COMPILER} libstdc++.a)
if(NOT HIPSHAKE_LIBFUZZER)
  message(STATUS "The engine 'libfuzzer' is left out, since ${HIPSHAKE_CLANG} has no libFuzzer: install libclang-rt-dev")
elseif(NOT HIPSHAKE_STATIC_LIBSTDCXX)
  message(STATUS "The engine 'libfuzzer' is left out, since there is no libstdc++.a: install g++, or libstdc++-static")
else()
  fuzz_target(libfuzzer -Wl,--whole-archive ${HIPSHAKE_LIBFUZZER} -Wl,--no-whole-archive ${HIPSHAKE_STATIC_LIBSTDCXX} m)
  target_link_options(hipshake-fuzz-libfuzzer PRIVATE -Wl,--exclude-libs,libstdc++.a)
endif()

find_file(HIPSHAKE_AFL_RUNTIME afl-compiler-rt.o PATHS ENV AFL_PATH /usr/lib/afl /usr/local/lib/afl NO_DEFAULT_PATH)
if(HIPSHAKE_AFL_RUNTIME)
  fuzz_target(afl ${HIPSHAKE_AFL_RUNTIME})
endif()

add_library(hipshake-afl-mutator MODULE afl_mutator.c)
target_link_libraries(hipshake-afl-mutator PRIVATE ipc)
set_target_properties(hipshake-afl-mutator PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})
add_dependencies(fuzz_targets hipshake-afl-mutator)
