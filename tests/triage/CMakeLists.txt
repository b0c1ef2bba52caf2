pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

foreach(name inputs archives limits diff)
  hipshake_test(triage_${name} hip SOURCES ${name}.c files.c ../cli/command.c
    LIBRARIES PkgConfig::JANSSON PkgConfig::LIBARCHIVE)
  add_dependencies(test_triage_${name} hipshake)
endforeach()
hipshake_test(triage_wrappers unit SOURCES wrappers.c ../log/reading.c LIBRARIES collector)
