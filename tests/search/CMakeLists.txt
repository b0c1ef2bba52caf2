hipshake_test(search_dry_run unit SOURCES dry_run.c LIBRARIES search)
hipshake_test(search_minimizer unit SOURCES minimizer.c LIBRARIES search)
hipshake_test(search_statistics unit SOURCES statistics.c LIBRARIES search collector)
hipshake_test(search_change unit SOURCES change.c LIBRARIES verdict)

foreach(name minimize compare)
  hipshake_test(cli_${name} hip SOURCES cli_${name}.c ../cli/command.c LIBRARIES collector)
  add_dependencies(test_cli_${name} hipshake)
endforeach()
