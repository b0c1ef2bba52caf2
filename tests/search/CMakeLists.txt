hipshake_test(search_minimizer unit SOURCES minimizer.c LIBRARIES search)
