hipshake_test(report_readers hip SOURCES readers.c ../cli/command.c LIBRARIES collector)
add_dependencies(test_report_readers hipshake)
hipshake_test(report_damage hip SOURCES damage.c ../cli/command.c LIBRARIES collector)
add_dependencies(test_report_damage hipshake)
