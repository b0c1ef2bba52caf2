add_library(base STATIC error.c file.c file_scratch.c lines.c memory.c random.c restart.c text.c units.c variable.c)
