/* Sets of a library's functions, each known by its offset in the library. Threads and processes may add to a set at the
 * same time. All zeros is an empty set. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FUNCTION_SET_SLOTS = 2048 }; /* no runtime exports half as many functions */

struct function_set {
    _Atomic uint32_t offsets[FUNCTION_SET_SLOTS]; /* a hash table, with 0 in a free slot */
};

/* What a process does with the runtime's exported functions. */
struct function_use {
    struct function_set callable, called;
};

void function_set_add(struct function_set *set, uint32_t offset);
bool function_set_has(const struct function_set *set, uint32_t offset);
void function_use_unite(struct function_use *use, const struct function_use *other);
