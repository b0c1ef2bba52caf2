#include "lib/ipc/trial_shm.h"

#include <string.h>
#include <unistd.h>

void orders_derive_target(struct orders *orders) {
    const struct survey *survey = &orders->survey;
    struct target *target = &orders->target;
    target->vendor = orders->backend == BACKEND_CUDA ? VENDOR_CUDA : VENDOR_HIP;
    target->version = survey->major * 100 + survey->minor;
    target->devices = survey->devices;
    target->features = (survey->step > SURVEY_VMM ? FEATURE_VMM : 0) |
                       (survey->step > SURVEY_SHARING ? FEATURE_SHARING : 0) | (survey->has_pools ? FEATURE_POOLS : 0) |
                       (survey->alike_devices > 1 ? FEATURE_DEVICES : 0);
    /* An older HIP would take the number for a stream's address. */
    if (target->vendor == VENDOR_CUDA || target->version >= 602)
        target->features |= FEATURE_LEGACY_STREAM;
    _Static_assert(sizeof target->peers == sizeof survey->peers, "the survey covers every device of the model's");
    memcpy(target->peers, survey->peers, sizeof target->peers);
    target->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    target->granularity = survey->granularity ? survey->granularity : target->page_size;
    target->device_memory = survey->device.memory;
}
