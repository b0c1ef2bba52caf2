#include "softgpu/page_table.h"

static struct ranges mappings;

void page_table_add(struct mapping *mapping) {
    ranges_add(&mappings, &mapping->range);
}

void page_table_remove(const struct mapping *mapping) {
    ranges_remove(&mappings, &mapping->range);
}

void *page_table_find(uint64_t address, unsigned kinds) {
    struct mapping *mapping = ranges_find(&mappings, address, 1);
    return mapping && mapping->kind & kinds ? mapping : NULL;
}

void *page_table_find_start(uint64_t address, unsigned kinds) {
    struct mapping *mapping = page_table_find(address, kinds);
    return mapping && mapping->range.start == address ? mapping : NULL;
}

bool page_table_is_vacant(uint64_t start, uint64_t size) {
    return !ranges_find(&mappings, start, size);
}

hsa_access_permission_t page_table_rights(const struct mapping *mapping, unsigned agent) {
    return (mapping->readers >> agent & 1 ? HSA_ACCESS_PERMISSION_RO : 0) |
           (mapping->writers >> agent & 1 ? HSA_ACCESS_PERMISSION_WO : 0);
}

void page_table_set_rights(struct mapping *mapping, unsigned agent, hsa_access_permission_t rights) {
    if (rights > HSA_ACCESS_PERMISSION_RW)
        rights = HSA_ACCESS_PERMISSION_NONE;
    uint32_t bit = 1U << agent;
    mapping->readers = rights & HSA_ACCESS_PERMISSION_RO ? mapping->readers | bit : mapping->readers & ~bit;
    mapping->writers = rights & HSA_ACCESS_PERMISSION_WO ? mapping->writers | bit : mapping->writers & ~bit;
}
