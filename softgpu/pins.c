/* Pageable host memory, pinned for the GPUs. Each pin has GPU addresses of its own, so pins can overlap on the host. */
#include "base/memory.h"
#include "softgpu/activity.h"
#include "softgpu/addresses.h"
#include "softgpu/machine.h"
#include "softgpu/page_table.h"
#include "softgpu/threads.h"

#include <sys/mman.h>

struct pin {
    struct mapping mapping;
    struct backing backing;
    struct addresses addresses;
    struct pin *next;
};

/* Unlocking names only a host address, and not which of the pins that start there. So they all last until the last. */
struct pin_group {
    struct range host; /* that one byte */
    uint64_t locks;
    struct pin *pins;
};

static struct ranges groups;

static struct pin *new_pin(uint64_t first_page, uint64_t size) {
    struct addresses addresses;
    if (!addresses_take(&addresses, size, MACHINE_PAGE, 0))
        return NULL;
    struct pin *pin = memory_new(1, sizeof *pin);
    pin->mapping = (struct mapping){addresses.usable, MAPPING_PIN, &pin->backing, UINT32_MAX, UINT32_MAX};
    pin->backing = (struct backing){BACKING_BORROWED, (unsigned char *)first_page, size};
    pin->addresses = addresses;
    page_table_add(&pin->mapping);
    return pin;
}

/* The GPU address of the first page, or 0. */
static uint64_t lock_pages(uint64_t host, uint64_t first_page, uint64_t size) {
    struct pin_group *group = ranges_find(&groups, host, 1);
    struct pin *pin = group ? group->pins : NULL;
    while (pin && pin->backing.size != size)
        pin = pin->next;
    if (!pin) {
        pin = new_pin(first_page, size);
        if (!pin)
            return 0;
        if (!group) {
            group = memory_new(1, sizeof *group);
            group->host = (struct range){host, 1};
            ranges_add(&groups, &group->host);
        }
        pin->next = group->pins;
        group->pins = pin;
    }
    group->locks++;
    return pin->mapping.range.start;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host, size_t size, hsa_agent_t *agents, int agent_count,
                                         hsa_amd_memory_pool_t pool, uint32_t flags, void **address) {
    (void)agents, (void)agent_count, (void)pool, (void)flags;
    if (!host || !size || !address)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    uint64_t offset = (uint64_t)host % MACHINE_PAGE;
    uint64_t first_page = (uint64_t)host - offset;
    uint64_t whole_size = machine_round_up(offset + size, MACHINE_PAGE);
    if (whole_size < size || msync((void *)first_page, whole_size, MS_ASYNC) != 0)
        return HSA_STATUS_ERROR;
    threads_lock(LOCK_MEMORY);
    uint64_t start = lock_pages((uint64_t)host, first_page, whole_size);
    threads_unlock(LOCK_MEMORY);
    if (!start)
        return activity_out_of_resources();
    *address = (void *)(start + offset);
    return HSA_STATUS_SUCCESS;
}

/* The driver also knows a pin by the GPU address that it returned. */
static struct pin_group *find_group(uint64_t address) {
    const struct pin *pin = page_table_find(address, MAPPING_PIN);
    if (pin)
        address = (uint64_t)pin->backing.bytes + (address - pin->mapping.range.start);
    return ranges_find(&groups, address, 1);
}

/* The pins that this ends, already out of the page table. */
static struct pin *unlock_pages(uint64_t address) {
    struct pin_group *group = find_group(address);
    if (!group || --group->locks)
        return NULL;
    struct pin *pins = group->pins;
    for (const struct pin *pin = pins; pin; pin = pin->next)
        page_table_remove(&pin->mapping);
    ranges_remove(&groups, &group->host);
    free(group);
    return pins;
}

/* Like ROCr's, this succeeds whatever it is given. */
hsa_status_t hsa_amd_memory_unlock(void *host) {
    threads_lock(LOCK_MEMORY);
    struct pin *pin = unlock_pages((uint64_t)host);
    threads_unlock(LOCK_MEMORY);
    while (pin) {
        struct pin *next = pin->next;
        backing_close(&pin->backing);
        addresses_give_back(&pin->addresses);
        free(pin);
        pin = next;
    }
    return HSA_STATUS_SUCCESS;
}
