add_library(base STATIC error.c file.c lines.c memory.c random.c restart.c text.c units.c variable.c)
