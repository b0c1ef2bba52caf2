#include "softgpu/page_table.h"

#include "softgpu/card.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { RECENT = 61 }; /* a prime, since the busiest pages are the first of aligned buffers */

static struct ranges tables[SOFTGPU_MAX_GPUS];

/* Each packet touches the same few pages, so the last mapping found for each is remembered. */
static struct gpu_mapping *recent[RECENT];

struct gpu_mapping *page_table_add(struct gpu_mapping mapping) {
    if (page_table_find(mapping.gpu, mapping.range.start, mapping.range.size))
        return NULL;
    struct gpu_mapping *added = memory_new(1, sizeof *added);
    *added = mapping;
    ranges_add(&tables[mapping.gpu], &added->range);
    return added;
}

void page_table_remove(struct gpu_mapping *mapping) {
    for (size_t i = 0; i < RECENT; i++)
        if (recent[i] == mapping)
            recent[i] = NULL;
    ranges_remove(&tables[mapping->gpu], &mapping->range);
    free(mapping);
}

struct gpu_mapping *page_table_find(unsigned gpu, uint64_t start, uint64_t size) {
    return ranges_find(&tables[gpu], start, size);
}

static const struct gpu_mapping *find_quickly(unsigned gpu, uint64_t address) {
    struct gpu_mapping **last = &recent[address / CARD_PAGE % RECENT];
    if (!*last || (*last)->gpu != gpu || address - (*last)->range.start >= (*last)->range.size)
        *last = page_table_find(gpu, address, 1);
    return *last;
}

/* Shared virtual memory */

enum { POPULATE_READ = 22, POPULATE_WRITE = 23 }; /* for madvise, since Linux 5.14 */
enum { DEFAULT_GRANULARITY = 9 };

struct svm_range {
    uint64_t start, end;
    uint32_t access, access_in_place; /* a bit for each GPU */
    uint32_t flags, preferred, prefetched, granularity;
};

static ARRAY(struct svm_range) ranges; /* sorted, and none overlaps another */

static struct svm_range unregistered(uint64_t start, uint64_t end) {
    return (struct svm_range){start,
                              end,
                              .access = card.has_xnack ? UINT32_MAX : 0,
                              .flags = KFD_SVM_HOST_ACCESS | KFD_SVM_COHERENT,
                              .preferred = KFD_SVM_NO_LOCATION,
                              .prefetched = KFD_SVM_NO_LOCATION,
                              .granularity = DEFAULT_GRANULARITY};
}

static size_t first_ending_after(uint64_t address) {
    size_t low = 0;
    for (size_t high = ranges.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The attributes at an address, and how far from there they stay the same, up to `end`. */
static struct svm_range range_at(uint64_t address, uint64_t end) {
    size_t index = first_ending_after(address);
    if (index == ranges.count || ranges.items[index].start > address)
        return unregistered(address, index < ranges.count ? MIN(end, ranges.items[index].start) : end);
    struct svm_range range = ranges.items[index];
    range.start = address;
    range.end = MIN(end, range.end);
    return range;
}

/* Returns the index of the first range that starts at the address or after it. */
static size_t split_at(uint64_t address) {
    size_t index = first_ending_after(address);
    if (index == ranges.count || ranges.items[index].start >= address)
        return index;
    struct svm_range whole = ranges.items[index];
    *ARRAY_INSERT(ranges, index) = whole;
    ranges.items[index].end = ranges.items[index + 1].start = address;
    return index + 1;
}

void svm_forget(uint64_t start, uint64_t size) {
    size_t first = split_at(start);
    size_t count = split_at(start + card_round_up(size, CARD_PAGE)) - first;
    if (count)
        ARRAY_REMOVE(ranges, first, count);
}

bool svm_is_on_host(uint64_t start, uint64_t size) {
    return msync((void *)(start - start % CARD_PAGE), start % CARD_PAGE + size, MS_ASYNC) == 0;
}

/* The unmaps that libc makes for itself can't be interposed, so each access asks whether the pages are still there.
 * With XNACK a GPU can reach any page that the CPU can, and so it must also ask for the page's rights. */
static unsigned char *svm_translate(unsigned gpu, uint64_t address, uint64_t *size, bool writes) {
    if (address >= CARD_ADDRESS_LIMIT)
        return NULL;
    struct svm_range range = range_at(address, address + MIN(*size, CARD_ADDRESS_LIMIT));
    if (!((range.access | range.access_in_place) >> gpu & 1) || (writes && range.flags & KFD_SVM_GPU_RO))
        return NULL;
    *size = range.end - address;
    uint64_t skipped = address % CARD_PAGE;
    bool is_there = card.has_xnack ? madvise((void *)(address - skipped), skipped + *size,
                                             writes ? POPULATE_WRITE : POPULATE_READ) == 0
                                   : svm_is_on_host(address, *size);
    return is_there ? (unsigned char *)address : NULL;
}

static bool is_of_access(const struct kfd_svm_attribute *attribute) {
    return attribute->type >= KFD_SVM_ACCESS && attribute->type <= KFD_SVM_NO_ACCESS;
}

static uint32_t gpu_bit(const struct kfd_svm_attribute *attribute) {
    unsigned gpu;
    return card_find(attribute->value, &gpu) ? 1U << gpu : 0;
}

static void set_attribute(struct svm_range *range, const struct kfd_svm_attribute *attribute) {
    if (is_of_access(attribute)) {
        range->access &= ~gpu_bit(attribute);
        range->access_in_place &= ~gpu_bit(attribute);
    }
    if (attribute->type == KFD_SVM_ACCESS)
        range->access |= gpu_bit(attribute);
    else if (attribute->type == KFD_SVM_ACCESS_IN_PLACE)
        range->access_in_place |= gpu_bit(attribute);
    else if (attribute->type == KFD_SVM_SET_FLAGS)
        range->flags |= attribute->value;
    else if (attribute->type == KFD_SVM_CLR_FLAGS)
        range->flags &= ~attribute->value;
    else if (attribute->type == KFD_SVM_PREFERRED_LOC)
        range->preferred = attribute->value;
    else if (attribute->type == KFD_SVM_PREFETCH_LOC)
        range->prefetched = attribute->value;
    else if (attribute->type == KFD_SVM_GRANULARITY)
        range->granularity = attribute->value;
}

static void set_attributes(const struct kfd_svm *request) {
    for (uint64_t at = request->start_addr, end = at + request->size; at < end;) {
        struct svm_range range = range_at(at, end);
        for (uint32_t i = 0; i < request->nattr; i++)
            set_attribute(&range, &request->attrs[i]);
        svm_forget(range.start, range.end - range.start);
        size_t index = first_ending_after(at);
        *ARRAY_INSERT(ranges, index) = range;
        at = range.end;
    }
}

/* The answer for several ranges is what they have in common. */
static void get_attributes(struct kfd_svm *request) {
    uint64_t end = request->start_addr + request->size;
    struct svm_range common = range_at(request->start_addr, end);
    uint32_t flags_of_any = common.flags;
    while (common.end < end) {
        struct svm_range next = range_at(common.end, end);
        common.end = next.end;
        common.access &= next.access;
        common.access_in_place &= next.access_in_place;
        common.flags &= next.flags;
        flags_of_any |= next.flags;
        common.preferred = common.preferred == next.preferred ? next.preferred : KFD_SVM_NO_LOCATION;
        common.prefetched = common.prefetched == next.prefetched ? next.prefetched : KFD_SVM_NO_LOCATION;
        common.granularity = MIN(common.granularity, next.granularity);
    }
    const uint32_t values[] = {
        [KFD_SVM_PREFERRED_LOC] = common.preferred, [KFD_SVM_PREFETCH_LOC] = common.prefetched,
        [KFD_SVM_SET_FLAGS] = common.flags,         [KFD_SVM_CLR_FLAGS] = ~flags_of_any,
        [KFD_SVM_GRANULARITY] = common.granularity,
    };
    for (struct kfd_svm_attribute *each = request->attrs; each < request->attrs + request->nattr; each++) {
        if (!is_of_access(each))
            each->value = values[each->type];
        else if (common.access & gpu_bit(each))
            each->type = KFD_SVM_ACCESS;
        else
            each->type = common.access_in_place & gpu_bit(each) ? KFD_SVM_ACCESS_IN_PLACE : KFD_SVM_NO_ACCESS;
    }
}

int svm_ioctl(struct kfd_svm *request) {
    if (!request->start_addr || !request->size || (request->start_addr | request->size) % CARD_PAGE)
        return EINVAL;
    for (uint32_t i = 0; i < request->nattr; i++)
        if (request->attrs[i].type > KFD_SVM_GRANULARITY ||
            (is_of_access(&request->attrs[i]) && !gpu_bit(&request->attrs[i])))
            return EINVAL;
    if (!svm_is_on_host(request->start_addr, request->size))
        return EFAULT;
    for (unsigned gpu = 0; gpu < card_shape.gpus; gpu++)
        if (page_table_find(gpu, request->start_addr, request->size))
            return EADDRINUSE;
    if (request->op == KFD_SVM_SET_ATTR)
        set_attributes(request);
    else if (request->op == KFD_SVM_GET_ATTR)
        get_attributes(request);
    else
        return EINVAL;
    return 0;
}

unsigned char *page_table_translate(unsigned gpu, uint64_t address, uint64_t *size, unsigned rights) {
    const struct gpu_mapping *mapping = find_quickly(gpu, address);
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
