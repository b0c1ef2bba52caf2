#include "softgpu/handles.h"

#include "base/memory.h"
#include "softgpu/activity.h"
#include "softgpu/addresses.h"
#include "softgpu/allocations.h"
#include "softgpu/threads.h"

static struct ranges handles;

static uint64_t *census_count(const struct handle *handle) {
    return handle->imported ? &activity_census.imported_handles : &activity_census.created_handles;
}

/* The driver's handle is an address outside the canonical range, with room for the whole allocation. HIP relies on
 * that: it files the allocation under its handle, as a range, among its pointers. */
static hsa_amd_vmem_alloc_handle_t publish(struct handle *handle) {
    static uint64_t next_id = (UINT64_C(1) << 47) + MACHINE_PAGE;
    threads_lock(LOCK_MEMORY);
    uint64_t id = next_id;
    next_id += handle->backing.size + MACHINE_PAGE;
    handle->id = (struct range){id, 1};
    handle->referenced = true;
    ++*census_count(handle);
    ranges_add(&handles, &handle->id);
    threads_unlock(LOCK_MEMORY);
    return (hsa_amd_vmem_alloc_handle_t){id};
}

struct handle *handles_find(hsa_amd_vmem_alloc_handle_t id) {
    return ranges_find(&handles, id.handle, 1);
}

struct handle *handles_withdraw_if_unused(struct handle *handle) {
    if (handle->referenced || handle->mappings)
        return NULL;
    ranges_remove(&handles, &handle->id);
    return handle;
}

static uint64_t address_space_of(uint64_t size) {
    return machine_shape.va_shared ? size : 0;
}

void handles_destroy(struct handle *handle) {
    if (!handle)
        return;
    backing_close(&handle->backing);
    if (!handle->imported) {
        allocations_refund(handle->owner, handle->backing.size);
        addresses_refund(address_space_of(handle->backing.size));
    }
    free(handle);
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool, size_t size, hsa_amd_memory_type_t type,
                                        uint64_t flags, hsa_amd_vmem_alloc_handle_t *handle) {
    (void)flags;
    struct machine_pool source;
    if (!size || (type != MEMORY_TYPE_NONE && type != MEMORY_TYPE_PINNED) || !machine_find_pool(pool, &source) ||
        size % source.granule)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ARGUMENT);
    if (source.segment != HSA_AMD_SEGMENT_GLOBAL)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ALLOCATION);
    hsa_status_t status = allocations_charge(&source, size);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    if (!addresses_charge(address_space_of(size))) {
        allocations_refund(source.owner, size);
        return activity_out_of_resources();
    }
    struct handle *created = memory_new(1, sizeof *created);
    created->backing = (struct backing){.kind = BACKING_PRIVATE, .size = size};
    created->owner = source.owner;
    *handle = publish(created);
    activity_note_handle(handle->handle);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t handle) {
    threads_lock(LOCK_MEMORY);
    struct handle *found = handles_find(handle);
    if (!found || !found->referenced) {
        threads_unlock(LOCK_MEMORY);
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ALLOCATION);
    }
    found->referenced = false;
    --*census_count(found);
    struct handle *unused = handles_withdraw_if_unused(found);
    threads_unlock(LOCK_MEMORY);
    handles_destroy(unused);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_export_shareable_handle(int *descriptor, hsa_amd_vmem_alloc_handle_t handle, uint64_t flags) {
    (void)flags;
    if (!descriptor)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ARGUMENT);
    threads_close_gate();
    threads_lock(LOCK_MEMORY);
    struct handle *found = handles_find(handle);
    *descriptor = found ? backing_export(&found->backing) : -1;
    threads_unlock(LOCK_MEMORY);
    threads_leave_gate();
    if (!found)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ALLOCATION);
    return *descriptor < 0 ? activity_out_of_resources() : HSA_STATUS_SUCCESS;
}

/* The driver gives each import a handle of its own, even in the process that exported the memory. */
hsa_status_t hsa_amd_vmem_import_shareable_handle(int descriptor, hsa_amd_vmem_alloc_handle_t *handle) {
    if (!handle || descriptor < 0)
        return activity_judge(__func__, HSA_STATUS_ERROR_INVALID_ARGUMENT);
    struct handle *imported = memory_new(1, sizeof *imported);
    hsa_status_t status = backing_import(&imported->backing, descriptor);
    if (status != HSA_STATUS_SUCCESS) {
        free(imported);
        return status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? activity_out_of_resources()
                                                           : activity_judge(__func__, status);
    }
    imported->imported = true;
    *handle = publish(imported);
    return HSA_STATUS_SUCCESS;
}
