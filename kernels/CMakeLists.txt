add_library(kernels STATIC pattern.c)
