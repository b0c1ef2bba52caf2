hipshake_test(base unit SOURCES base.c)
