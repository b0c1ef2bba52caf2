#include "lib/ipc/trial_shm.h"

#include <string.h>
#include <unistd.h>

void worker_config_derive_target(struct worker_config *config) {
    const struct capabilities *capabilities = &config->capabilities;
    struct target *target = &config->target;
    target->vendor = config->backend == BACKEND_CUDA ? VENDOR_CUDA : VENDOR_HIP;
    target->version = capabilities->major * 100 + capabilities->minor;
    target->devices = capabilities->devices;
    target->features = (capabilities->step > CAPABILITY_VMM ? FEATURE_VMM : 0) |
                       (capabilities->step > CAPABILITY_SHARING ? FEATURE_SHARING : 0) |
                       (capabilities->has_pools ? FEATURE_POOLS : 0) |
                       (capabilities->alike_devices > 1 ? FEATURE_DEVICES : 0);
    /* An older HIP would take the legacy stream's number for an address, and lays some structures out differently. */
    if (target->vendor == VENDOR_CUDA || target->version >= 602)
        target->features |= FEATURE_LEGACY_STREAM | FEATURE_RECENT | FEATURE_IPC | FEATURE_RESET | FEATURE_QUEUES |
                            (capabilities->has_managed ? FEATURE_MANAGED : 0) |
                            (capabilities->has_cooperative ? FEATURE_COOPERATIVE : 0) |
                            (capabilities->has_values ? FEATURE_VALUES : 0);
    config->withheld =
        backend_get(config->backend)->is_hardware ? target->features & FEATURES_ON_REQUEST & ~config->allowed : 0;
    target->features &= ~config->withheld;
    _Static_assert(sizeof target->peers == sizeof capabilities->peers, "the probe covers every device of the model's");
    memcpy(target->peers, capabilities->peers, sizeof target->peers);
    target->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    target->granularity = capabilities->granularity ? capabilities->granularity : target->page_size;
    target->device_memory = capabilities->device.memory;
}
