# A library with line tables; and a stripped copy, which names a debug file.
add_library(sample MODULE sample.c)
target_compile_options(sample PRIVATE -fno-sanitize=all -O0 -g)
target_link_options(sample PRIVATE -fno-sanitize=all)
add_custom_command(TARGET sample POST_BUILD VERBATIM
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug libsample.so sample.symbols
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=sample.symbols libsample.so libstripped.so)

hipshake_test(coverage_lines unit SOURCES lines.c LIBRARIES collector harness)
add_dependencies(test_coverage_lines sample hipshake-redirect)
hipshake_test(coverage_command hip SOURCES runs.c ../cli/command.c LIBRARIES collector)
add_dependencies(test_coverage_command hipshake)
