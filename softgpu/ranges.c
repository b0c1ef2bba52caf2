#include "softgpu/ranges.h"

#include "softgpu/report.h"

#include <inttypes.h>
#include <search.h>
#include <stddef.h>

/* Ranges that overlap count as equal. No end is computed, since a caller's range may wrap around. */
static int compare(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    if (a->start < b->start)
        return b->start - a->start >= a->size ? -1 : 0;
    return a->start - b->start >= b->size;
}

void ranges_add(struct ranges *ranges, struct range *range) {
    struct range **node = tsearch(range, &ranges->root, compare);
    if (!node)
        report_error("out of host memory");
    if (*node != range)
        report_error("the range at %#" PRIx64 " is already in use", range->start);
}

void ranges_remove(struct ranges *ranges, const struct range *range) {
    tdelete(range, &ranges->root, compare);
}

void *ranges_find(const struct ranges *ranges, uint64_t start, uint64_t size) {
    void **node = tfind(&(struct range){start, size}, &ranges->root, compare);
    return node ? *node : NULL;
}
