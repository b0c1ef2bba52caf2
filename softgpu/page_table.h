/* What each GPU address leads to, and which agents may read and write it. Everything here needs LOCK_MEMORY. */
#pragma once

#include "softgpu/backing.h"
#include "softgpu/ranges.h"

enum mapping_kind { MAPPING_ALLOCATION = 1, MAPPING_PIN = 2, MAPPING_VMM = 4, MAPPING_ANY = 7 };

/* The first member of its owner's object, whose type `kind` gives. */
struct mapping {
    struct range range;
    enum mapping_kind kind;
    struct backing *backing;   /* its first byte is at range.start */
    uint32_t readers, writers; /* a bit for each agent */
};

void page_table_add(struct mapping *mapping);
void page_table_remove(const struct mapping *mapping);
/* The mapping that covers the address, or that starts at it, if it is of one of these kinds. Else null. */
void *page_table_find(uint64_t address, unsigned kinds);
void *page_table_find_start(uint64_t address, unsigned kinds);
bool page_table_is_vacant(uint64_t start, uint64_t size);

hsa_access_permission_t page_table_rights(const struct mapping *mapping, unsigned agent);
void page_table_set_rights(struct mapping *mapping, unsigned agent, hsa_access_permission_t rights);
