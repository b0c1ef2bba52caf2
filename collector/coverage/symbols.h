/* What a library's file says of its code: its exported functions, all its functions, and its line tables. The library
 * is never loaded. An offset is an address as the file has it. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/memory.h"

#include <stdint.h>

struct code_function {
    uint32_t offset;
    const char *name; /* null if the library is stripped of it. It is valid until symbols_close. */
};

/* The caller frees the array. */
struct code_functions {
    ARRAY(struct code_function) list;
};

/* The code from `start` up to `end` comes from that line. */
struct code_line {
    uint32_t start, end;
    const char *folder, *file; /* they are valid until symbols_close. `folder` is empty if `file` is absolute. */
    unsigned number;
};

struct code_lines {
    ARRAY(struct code_line) list;
};

struct symbols;

/* Null if it is no 64-bit ELF file. */
struct symbols *symbols_open(const char *path, struct error *error);
void symbols_close(struct symbols *symbols);

struct code_functions symbols_exported(const struct symbols *symbols);
/* Each function of the unwind table, in order of offset. It is named from the symbol table, from a debug file, or from
 * the dynamic symbols. A debug file is looked for beside the library and in usr/lib/debug, and never downloaded. */
struct code_functions symbols_functions(struct symbols *symbols);
/* It is empty if neither the library nor its debug file has line tables. The caller frees the array. */
struct code_lines symbols_lines(struct symbols *symbols);

/* The name as C++ has it, if the system has libstdc++ to tell that; and otherwise as it is. The caller frees it. */
char *symbols_demangle(const char *name);
