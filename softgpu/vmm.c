/* Reservations and mappings. What is accepted, what is refused and with which status all follow ROCr of October 2024,
 * oddities included: HIP often ignores the status, and must meet what it would meet on hardware. */
#include "base/memory.h"
#include "softgpu/activity.h"
#include "softgpu/addresses.h"
#include "softgpu/handles.h"
#include "softgpu/ledger.h"
#include "softgpu/machine.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

struct reservation {
    struct addresses addresses;
    uint64_t mappings;
};

struct vmm_mapping {
    struct mapping mapping;
    struct reservation *reservation;
    struct handle *handle;
};

static struct ranges reservations;

static struct reservation *reservation_around(uint64_t start, uint64_t size) {
    struct reservation *reservation = ranges_find(&reservations, start, 1);
    if (!reservation)
        return NULL;
    struct range usable = reservation->addresses.usable;
    return size <= usable.size - (start - usable.start) ? reservation : NULL;
}

hsa_status_t hsa_amd_vmem_address_reserve(void **address, size_t size, uint64_t hint, uint64_t flags) {
    (void)flags;
    if (!size)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ARGUMENT);
    if (size % MACHINE_PAGE)
        return activity_judge(__func__, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    struct addresses addresses;
    if (!addresses_take(&addresses, size, machine_shape.gran, hint))
        return activity_out_of_resources();
    struct reservation *reservation = memory_new(1, sizeof *reservation);
    reservation->addresses = addresses;
    threads_lock(LOCK_MEMORY);
    ranges_add(&reservations, &reservation->addresses.usable);
    activity_census.reservations++;
    threads_unlock(LOCK_MEMORY);
    ledger_note_address(addresses.usable.start);
    *address = (void *)addresses.usable.start;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t free_reservation(uint64_t start, uint64_t size) {
    if (!start || !size)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    struct reservation *reservation = ranges_find(&reservations, start, 1);
    if (!reservation || reservation->addresses.usable.start != start)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    if (reservation->addresses.usable.size != size)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (reservation->mappings)
        return HSA_STATUS_ERROR_RESOURCE_FREE;
    ranges_remove(&reservations, &reservation->addresses.usable);
    addresses_give_back(&reservation->addresses);
    activity_census.reservations--;
    free(reservation);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_address_free(void *address, size_t size) {
    threads_lock(LOCK_MEMORY);
    hsa_status_t status = free_reservation((uint64_t)address, size);
    threads_unlock(LOCK_MEMORY);
    return activity_judge(__func__, status);
}

static hsa_status_t map(uint64_t start, uint64_t size, struct handle *handle) {
    struct reservation *reservation = reservation_around(start, size);
    if (!size || !reservation || !page_table_is_vacant(start, size) || !handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (size > handle->backing.size)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    struct vmm_mapping *added = memory_new(1, sizeof *added);
    *added = (struct vmm_mapping){{{start, size}, MAPPING_VMM, &handle->backing}, reservation, handle};
    page_table_add(&added->mapping);
    reservation->mappings++;
    handle->mappings++;
    activity_census.mappings++;
    return HSA_STATUS_SUCCESS;
}

/* ROCr ignores the offset. */
hsa_status_t hsa_amd_vmem_map(void *address, size_t size, size_t offset, hsa_amd_vmem_alloc_handle_t handle,
                              uint64_t flags) {
    (void)offset, (void)flags;
    threads_lock(LOCK_MEMORY);
    hsa_status_t status = map((uint64_t)address, size, handles_find(handle));
    threads_unlock(LOCK_MEMORY);
    return activity_judge(__func__, status);
}

static hsa_status_t unmap(uint64_t start, uint64_t size, struct handle **unused) {
    if (!start || !size)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    struct vmm_mapping *found = page_table_find_start(start, MAPPING_VMM);
    if (!found)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    if (found->mapping.range.size != size)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    page_table_remove(&found->mapping);
    found->reservation->mappings--;
    found->handle->mappings--;
    activity_census.mappings--;
    *unused = handles_withdraw_if_unused(found->handle);
    free(found);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_unmap(void *address, size_t size) {
    struct handle *unused = NULL;
    threads_lock(LOCK_MEMORY);
    hsa_status_t status = unmap((uint64_t)address, size, &unused);
    threads_unlock(LOCK_MEMORY);
    handles_destroy(unused);
    return activity_judge(__func__, status);
}

/* The first mapping must start with the range, but the last may run past its end. */
static bool is_tiled(uint64_t start, uint64_t size) {
    for (uint64_t at = start; at < start + size;) {
        const struct mapping *mapping = page_table_find_start(at, MAPPING_VMM);
        if (!mapping)
            return false;
        at += mapping->range.size;
    }
    return true;
}

static hsa_status_t grant_to_range(uint64_t start, uint64_t size, hsa_amd_memory_access_desc_t grant) {
    unsigned agent;
    machine_find_agent(grant.agent_handle, &agent);
    if (agent == MACHINE_CPU)
        report_unsupported("CPU access to a VMM mapping");
    for (uint64_t at = start; at < start + size;) {
        /* Only now does the driver see the address. */
        if (at % MACHINE_PAGE)
            return HSA_STATUS_ERROR;
        struct mapping *mapping = page_table_find_start(at, MAPPING_VMM);
        page_table_set_rights(mapping, agent, grant.permissions);
        at += mapping->range.size;
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t set_access(uint64_t start, uint64_t size, const hsa_amd_memory_access_desc_t *grants,
                               size_t count) {
    if (!start || !size || !grants || !count)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    unsigned agent;
    for (size_t i = 0; i < count; i++)
        if (!machine_find_agent(grants[i].agent_handle, &agent))
            return HSA_STATUS_ERROR_INVALID_AGENT;
    if (!reservation_around(start, size))
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!is_tiled(start, size))
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (size_t i = 0; i < count && status == HSA_STATUS_SUCCESS; i++)
        status = grant_to_range(start, size, grants[i]);
    return status;
}

hsa_status_t hsa_amd_vmem_set_access(void *address, size_t size, const hsa_amd_memory_access_desc_t *grants,
                                     size_t count) {
    threads_lock(LOCK_MEMORY);
    hsa_status_t status = set_access((uint64_t)address, size, grants, count);
    threads_unlock(LOCK_MEMORY);
    return activity_judge(__func__, status);
}

static hsa_status_t get_access(uint64_t address, hsa_access_permission_t *rights, hsa_agent_t handle) {
    if (!address || !rights)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    *rights = HSA_ACCESS_PERMISSION_NONE;
    const struct mapping *mapping = page_table_find(address, MAPPING_VMM);
    /* ROCr takes the byte just past a mapping to be part of it. */
    if (!mapping)
        mapping = page_table_find(address - 1, MAPPING_VMM);
    if (!mapping)
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    unsigned agent;
    if (!machine_find_agent(handle, &agent) || agent == MACHINE_CPU)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    *rights = page_table_rights(mapping, agent);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_get_access(void *address, hsa_access_permission_t *rights, hsa_agent_t agent) {
    threads_lock(LOCK_MEMORY);
    hsa_status_t status = get_access((uint64_t)address, rights, agent);
    threads_unlock(LOCK_MEMORY);
    return activity_judge(__func__, status);
}
