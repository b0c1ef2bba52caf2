/* A set of ranges that don't overlap, with logarithmic cost. It points at the caller's ranges, each of which is the
 * first member of a larger object. All zeros is an empty set. */
#pragma once

#include <stdint.h>

struct range {
    uint64_t start, size; /* size is never 0 in a set */
};

struct ranges {
    void *root;
};

void ranges_add(struct ranges *ranges, struct range *range);
void ranges_remove(struct ranges *ranges, const struct range *range);
/* One of the objects that overlap these bytes, or null. */
void *ranges_find(const struct ranges *ranges, uint64_t start, uint64_t size);
