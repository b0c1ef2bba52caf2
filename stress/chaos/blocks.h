/* The basic blocks of a loaded library that may be stripped: found from its unwind table, by disassembly. x86-64. */
#pragma once

#include "lib/base/memory.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The instructions that follow an atomic one, those that start any block, or those that follow a call. */
enum block_kind { BLOCKS_AFTER_ATOMICS, BLOCKS_ALL, BLOCKS_AFTER_CALLS, BLOCK_KINDS };

struct blocks {
    unsigned char *code; /* its executable segment */
    size_t size;
    uint32_t code_offset;   /* of that segment, in the library */
    ARRAY(uint32_t) starts; /* offsets in the segment, in order */
    char file[PATH_MAX];    /* that holds them, in the folder `cache` */
};

/* False if no library has `library` in its path, or it has no unwind table. Disassembly takes longer than the rest of a
 * process's start, so the result is kept in a hidden file in the folder `cache`, unless that is empty. `hash`
 * is the XXH3 of the code before it had any breakpoint, or 0 if it has none now. */
bool blocks_find(struct blocks *blocks, enum block_kind kind, const char *library, uint64_t hash, const char *cache);
/* The index of the one that starts at this offset in the segment, or SIZE_MAX. */
size_t blocks_index_at(const struct blocks *blocks, size_t offset);
bool blocks_make_writable(const struct blocks *blocks);

/* How a block of BLOCKS_ALL ends, if that is in a conditional jump. */
struct branch {
    size_t ways[2];   /* the indices of the blocks that can follow; SIZE_MAX for one that isn't listed */
    int64_t constant; /* with which it compares, or 0 */
};

/* The block must have no breakpoint. False if it ends in another way. */
bool blocks_read_branch(const struct blocks *blocks, size_t index, struct branch *branch);
