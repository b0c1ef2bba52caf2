/* Objects by number, as a driver hands them to a process. Numbers start at 1, and the lowest free one is used next.
 * The caller owns the objects. All zeros is an empty table. */
#pragma once

#include "lib/base/memory.h"

#include <stdint.h>

struct table {
    ARRAY(void *) slots;
    size_t first_free; /* no slot before it is free */
};

uint32_t table_add(struct table *table, void *object);
/* Null if there is none with that number. */
void *table_find(const struct table *table, uint64_t number);
void table_remove(struct table *table, uint32_t number);
