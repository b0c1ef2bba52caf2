#include "softgpu/activity.h"

#include "softgpu/allocations.h"
#include "softgpu/threads.h"

struct softgpu_census activity_census;

static _Thread_local struct softgpu_activity activity;

hsa_status_t activity_judge(const char *call, hsa_status_t status) {
    if (status != HSA_STATUS_SUCCESS && !activity.refused_call) {
        activity.refused_call = call;
        activity.refused_status = status;
    }
    return status;
}

hsa_status_t activity_out_of_resources(void) {
    activity.out_of_resources = true;
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

void activity_note_release(void) {
    activity.handles_released++;
}

static struct softgpu_activity take_activity(void) {
    struct softgpu_activity taken = activity;
    activity = (struct softgpu_activity){0};
    return taken;
}

static struct softgpu_census census(void) {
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

const struct softgpu_observer softgpu_observer = {take_activity, census, is_mapped, allocations_serial};
