hipshake_test(log_golden unit SOURCES golden.c reading.c LIBRARIES collector)
hipshake_test(log_damage unit SOURCES damage.c reading.c LIBRARIES collector)
hipshake_test(log_keywords unit SOURCES keywords.c LIBRARIES collector)
