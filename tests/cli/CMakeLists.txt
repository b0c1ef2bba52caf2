pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

foreach(name usage signatures replay soak)
  hipshake_test(cli_${name} hip SOURCES ${name}.c command.c LIBRARIES PkgConfig::JANSSON)
  add_dependencies(test_cli_${name} hipshake)
endforeach()
