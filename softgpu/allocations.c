#include "softgpu/allocations.h"

#include "base/memory.h"
#include "softgpu/activity.h"
#include "softgpu/addresses.h"
#include "softgpu/inject.h"
#include "softgpu/ledger.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <string.h>
#include <sys/param.h>

struct allocation {
    struct mapping mapping;
    struct backing backing;
    struct addresses addresses;
    unsigned owner;
    uint32_t pool_flags;
    uint64_t serial;
    bool charged; /* to a GPU's budget */
};

hsa_status_t allocations_charge(const struct machine_pool *pool, uint64_t size) {
    if (size > pool->size) {
        activity_out_of_resources();
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    }
    if (pool->owner == MACHINE_CPU)
        return inject_visit(SOFTGPU_HOST_ALLOC, MACHINE_CPU + 1);
    hsa_status_t status = inject_visit(SOFTGPU_ALLOC, pool->owner);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    return ledger_charge(pool->owner, machine_round_up(size, MACHINE_PAGE)) ? status : activity_out_of_resources();
}

void allocations_refund(unsigned owner, uint64_t size) {
    if (owner != MACHINE_CPU)
        ledger_refund(owner, machine_round_up(size, MACHINE_PAGE));
}

static struct allocation *new_allocation(unsigned owner, uint64_t size, bool open_to_cpu) {
    struct addresses addresses;
    if (!addresses_take(&addresses, machine_round_up(size, MACHINE_PAGE), MACHINE_PAGE, 0))
        return NULL;
    if (open_to_cpu && !addresses_open_to_cpu(&addresses)) {
        addresses_give_back(&addresses);
        return NULL;
    }
    struct allocation *allocation = memory_new(1, sizeof *allocation);
    allocation->mapping = (struct mapping){addresses.usable, MAPPING_ALLOCATION, &allocation->backing};
    allocation->backing.kind = open_to_cpu ? BACKING_BORROWED : BACKING_PRIVATE;
    allocation->backing.bytes = open_to_cpu ? (unsigned char *)addresses.usable.start : NULL;
    allocation->backing.size = addresses.usable.size;
    allocation->addresses = addresses;
    allocation->owner = owner;
    page_table_set_rights(&allocation->mapping, owner, HSA_ACCESS_PERMISSION_RW);
    return allocation;
}

static void *publish(struct allocation *allocation) {
    static uint64_t last_serial;
    void *address = (void *)allocation->mapping.range.start;
    threads_lock(LOCK_MEMORY);
    allocation->serial = ++last_serial;
    activity_census.device_allocations += allocation->charged;
    page_table_add(&allocation->mapping);
    threads_unlock(LOCK_MEMORY);
    return address;
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t flags, void **address) {
    (void)flags;
    struct machine_pool pool;
    if (!size || !address)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!machine_find_pool(handle, &pool))
        return HSA_STATUS_ERROR_INVALID_MEMORY_POOL;
    if (pool.segment != HSA_AMD_SEGMENT_GLOBAL)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    hsa_status_t status = allocations_charge(&pool, size);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    struct allocation *allocation = new_allocation(pool.owner, size, machine_can_reach(MACHINE_CPU, pool.owner));
    if (!allocation) {
        allocations_refund(pool.owner, size);
        return activity_out_of_resources();
    }
    allocation->pool_flags = pool.flags;
    allocation->charged = pool.owner != MACHINE_CPU;
    *address = publish(allocation);
    if (pool.owner != MACHINE_CPU)
        ledger_note_address((uint64_t)*address);
    return HSA_STATUS_SUCCESS;
}

void *allocations_make_image(unsigned gpu, uint64_t size) {
    struct allocation *allocation = new_allocation(gpu, size, true);
    return allocation ? publish(allocation) : NULL;
}

static struct allocation *withdraw(uint64_t address) {
    threads_lock(LOCK_MEMORY);
    struct allocation *allocation = page_table_find_start(address, MAPPING_ALLOCATION);
    if (allocation) {
        page_table_remove(&allocation->mapping);
        activity_census.device_allocations -= allocation->charged;
    }
    threads_unlock(LOCK_MEMORY);
    return allocation;
}

hsa_status_t hsa_amd_memory_pool_free(void *address) {
    if (!address)
        return HSA_STATUS_SUCCESS;
    struct allocation *allocation = withdraw((uint64_t)address);
    if (!allocation)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    backing_close(&allocation->backing);
    addresses_give_back(&allocation->addresses);
    if (allocation->charged)
        allocations_refund(allocation->owner, allocation->backing.size);
    free(allocation);
    return HSA_STATUS_SUCCESS;
}

uint64_t allocations_serial(uint64_t address) {
    threads_lock(LOCK_MEMORY);
    const struct allocation *allocation = page_table_find_start(address, MAPPING_ALLOCATION);
    uint64_t serial = allocation ? allocation->serial : 0;
    threads_unlock(LOCK_MEMORY);
    return serial;
}

/* Given an address in a VMM mapping, ROCr opens that mapping and all that follow it without a gap. */
static hsa_status_t allow_mappings(unsigned agent, uint64_t address) {
    struct mapping *mapping = page_table_find(address, MAPPING_VMM);
    if (!mapping)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    if (agent == MACHINE_CPU)
        report_unsupported("CPU access to a VMM mapping");
    for (; mapping; mapping = page_table_find_start(mapping->range.start + mapping->range.size, MAPPING_VMM))
        page_table_set_rights(mapping, agent, HSA_ACCESS_PERMISSION_RW);
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t allow(hsa_agent_t handle, uint64_t address) {
    unsigned agent;
    if (!machine_find_agent(handle, &agent))
        return HSA_STATUS_ERROR_INVALID_AGENT;
    struct allocation *allocation = page_table_find_start(address, MAPPING_ALLOCATION);
    if (!allocation)
        return allow_mappings(agent, address);
    if (agent != MACHINE_CPU && !machine_can_reach(agent, allocation->owner))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    page_table_set_rights(&allocation->mapping, agent, HSA_ACCESS_PERMISSION_RW);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents, const uint32_t *flags,
                                         const void *address) {
    if (!count || !agents || flags || !address)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    hsa_status_t status = HSA_STATUS_SUCCESS;
    threads_lock(LOCK_MEMORY);
    for (uint32_t i = 0; i < count && status == HSA_STATUS_SUCCESS; i++)
        status = allow(agents[i], (uint64_t)address);
    threads_unlock(LOCK_MEMORY);
    return status;
}

static void describe(const struct mapping *mapping, hsa_amd_pointer_info_t *info) {
    info->type = HSA_EXT_POINTER_TYPE_LOCKED;
    info->agentBaseAddress = (void *)mapping->range.start;
    info->hostBaseAddress = mapping->backing->kind == BACKING_BORROWED ? mapping->backing->bytes : NULL;
    info->sizeInBytes = mapping->range.size;
    info->agentOwner = machine_agent(MACHINE_CPU);
    if (mapping->kind == MAPPING_ALLOCATION) {
        const struct allocation *allocation = (const struct allocation *)mapping;
        info->type = HSA_EXT_POINTER_TYPE_HSA;
        info->agentOwner = machine_agent(allocation->owner);
        info->global_flags = allocation->pool_flags;
    }
}

hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info, void *(*allocate)(size_t),
                                  uint32_t *agent_count, hsa_agent_t **agents) {
    if (!address || !info || !info->size)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (allocate && agent_count && agents)
        report_unsupported("the list of agents in hsa_amd_pointer_info");
    /* An older caller has a shorter structure. */
    hsa_amd_pointer_info_t found = {.size = MIN(info->size, sizeof found), .type = HSA_EXT_POINTER_TYPE_UNKNOWN};
    threads_lock(LOCK_MEMORY);
    const struct mapping *mapping = page_table_find((uint64_t)address, MAPPING_ALLOCATION | MAPPING_PIN);
    if (mapping)
        describe(mapping, &found);
    threads_unlock(LOCK_MEMORY);
    memcpy(info, &found, found.size);
    return HSA_STATUS_SUCCESS;
}
