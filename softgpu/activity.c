#include "softgpu/activity.h"

#include "base/clock.h"
#include "softgpu/allocations.h"
#include "softgpu/handlers.h"
#include "softgpu/handles.h"
#include "softgpu/threads.h"

struct softgpu_census activity_census;

static _Thread_local struct softgpu_activity activity;
static _Atomic uint64_t refusal_count;

hsa_status_t activity_judge(const char *call, hsa_status_t status) {
    if (status != HSA_STATUS_SUCCESS && !activity.refused_call) {
        activity.refused_call = call;
        activity.refused_status = status;
    }
    return status;
}

hsa_status_t activity_out_of_resources(void) {
    activity.out_of_resources = true;
    refusal_count++;
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t activity_injected_refusal(void) {
    activity.injected = true;
    return activity_out_of_resources();
}

static uint64_t refusals(void) {
    return refusal_count;
}

void activity_note_handle(uint64_t handle) {
    activity.created_handle = handle;
}

static struct softgpu_activity take_activity(void) {
    struct softgpu_activity taken = activity;
    activity = (struct softgpu_activity){0};
    return taken;
}

static struct softgpu_census census(void) {
    service_catch_up(&handlers_service, 10 * SECOND);
    threads_lock(LOCK_MEMORY);
    struct softgpu_census counts = activity_census;
    threads_unlock(LOCK_MEMORY);
    return counts;
}

static bool is_mapped(uint64_t address) {
    threads_lock(LOCK_MEMORY);
    bool mapped = page_table_find(address, MAPPING_VMM);
    threads_unlock(LOCK_MEMORY);
    return mapped;
}

static bool handle_is_held(uint64_t id) {
    threads_lock(LOCK_MEMORY);
    const struct handle *handle = handles_find((hsa_amd_vmem_alloc_handle_t){id});
    bool held = handle && handle->referenced;
    threads_unlock(LOCK_MEMORY);
    return held;
}

const struct softgpu_observer softgpu_observer = {take_activity,      census,  is_mapped, handle_is_held,
                                                  allocations_serial, refusals};
