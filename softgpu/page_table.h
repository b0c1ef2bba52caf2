/* What each GPU's addresses lead to. KFD and DRM mappings share one table, and SVM ranges show through where it has
 * nothing. All of it needs the lock. */
#pragma once

#include "softgpu/buffers.h"
#include "softgpu/ranges.h"

enum { RIGHT_TO_READ = 1, RIGHT_TO_WRITE = 2 };

struct mapping {
    struct range range;
    unsigned gpu, rights;
    struct buffer *buffer; /* it outlives the mapping */
    uint64_t offset;       /* in the buffer */
    unsigned queues;       /* how many queues can't do without it */
};

/* Adds a copy, which lasts until page_table_remove. Null if something is mapped there. */
struct mapping *page_table_add(struct mapping mapping);
void page_table_remove(struct mapping *mapping);
/* One of the mappings that overlap these bytes, or null. */
struct mapping *page_table_find(unsigned gpu, uint64_t start, uint64_t size);

/* The host memory behind an address, with `*size` cut to what is contiguous there. Null if the access would fault. */
unsigned char *page_table_translate(unsigned gpu, uint64_t address, uint64_t *size, unsigned rights);
