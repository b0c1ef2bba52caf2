hipshake_test(journal unit SOURCES journal.c LIBRARIES ipc)
