#include "softgpu/page_table.h"

#include "softgpu/card.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/svm.h"

#include <sys/param.h>

enum { RECENT = 61 }; /* a prime, since the busiest pages are the first of aligned buffers */

static struct ranges tables[SOFTGPU_MAX_GPUS];

/* Each packet touches the same few pages, so the last mapping found for each is remembered. */
static struct mapping *recent[RECENT];

struct mapping *page_table_add(struct mapping mapping) {
    if (page_table_find(mapping.gpu, mapping.range.start, mapping.range.size))
        return NULL;
    struct mapping *added = memory_new(1, sizeof *added);
    *added = mapping;
    ranges_add(&tables[mapping.gpu], &added->range);
    return added;
}

void page_table_remove(struct mapping *mapping) {
    for (size_t i = 0; i < RECENT; i++)
        if (recent[i] == mapping)
            recent[i] = NULL;
    ranges_remove(&tables[mapping->gpu], &mapping->range);
    free(mapping);
}

struct mapping *page_table_find(unsigned gpu, uint64_t start, uint64_t size) {
    return ranges_find(&tables[gpu], start, size);
}

static const struct mapping *find_quickly(unsigned gpu, uint64_t address) {
    struct mapping **last = &recent[address / CARD_PAGE % RECENT];
    if (!*last || (*last)->gpu != gpu || address - (*last)->range.start >= (*last)->range.size)
        *last = page_table_find(gpu, address, 1);
    return *last;
}

unsigned char *page_table_translate(unsigned gpu, uint64_t address, uint64_t *size, unsigned rights) {
    const struct mapping *mapping = find_quickly(gpu, address);
    if (!mapping)
        return svm_translate(gpu, address, size, rights & RIGHT_TO_WRITE);
    if ((mapping->rights & rights) != rights)
        return NULL;
    uint64_t offset = address - mapping->range.start;
    unsigned char *bytes = backing_bytes(&mapping->buffer->backing) + mapping->offset + offset;
    *size = MIN(*size, mapping->range.size - offset);
    /* The thunk's own host memory has one address for the CPU and the GPU. Any other is the program's to unmap. */
    bool is_pinned = mapping->buffer->private_facts.flags & KFD_MEMORY_USERPTR && (uint64_t)bytes != address;
    return !is_pinned || svm_is_on_host((uint64_t)bytes, *size) ? bytes : NULL;
}
