hipshake_test(collector_incident unit SOURCES incident.c LIBRARIES collector)
hipshake_test(collector_known unit SOURCES known.c LIBRARIES collector)
hipshake_test(collector_rate unit SOURCES rate.c LIBRARIES collector)
