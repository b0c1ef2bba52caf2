/* The basic blocks of a loaded library that may be stripped: found from its unwind table, by disassembly. x86-64. */
#pragma once

#include "lib/base/memory.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct blocks {
    unsigned char *code; /* its executable segment */
    size_t size;
    uint32_t code_offset;   /* of that segment, in the library */
    ARRAY(uint32_t) starts; /* offsets in the segment, in order */
    char file[PATH_MAX];    /* that holds them, in the folder `cache` */
};

/* False if no library has `library` in its path, or it has no unwind table. Disassembly takes longer than the rest of a
 * process's start, so the result is kept in a hidden file in the folder `cache`, unless that is empty. */
bool blocks_find(struct blocks *blocks, const char *library, const char *cache);
