hipshake_test(program_text unit SOURCES text.c LIBRARIES program)
hipshake_test(program_rules unit SOURCES rules.c rehearsal.c LIBRARIES program)
hipshake_test(program_data unit SOURCES data.c rehearsal.c LIBRARIES program)
hipshake_test(program_generator unit SOURCES generator.c rehearsal.c LIBRARIES program)
