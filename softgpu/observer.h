/* The view from beneath HIP, which gives a worker oracles that hardware can't.
 * softgpu exports SOFTGPU_OBSERVER_SYMBOL as a `const struct softgpu_observer`. All of it is thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SOFTGPU_OBSERVER_SYMBOL "softgpu_observer"

/* What one thread asked of softgpu. */
struct softgpu_activity {
    const char *refused_call; /* the first hsa_amd_vmem_* call that broke a rule, or null; static storage */
    uint32_t refused_status;
    bool out_of_resources;   /* an allocation or queue was refused: over the budget, or an injected failure */
    bool injected;           /* it was the latter */
    uint64_t created_handle; /* the last from hsa_amd_vmem_handle_create, or 0; never reused */
};

/* What is alive in this process. */
struct softgpu_census {
    uint64_t reservations, mappings;
    uint64_t created_handles, imported_handles; /* references that hsa_amd_vmem_handle_release has yet to drop */
    uint64_t device_allocations;                /* from GPU pools, through hsa_amd_memory_pool_allocate */
};

struct softgpu_observer {
    /* The calling thread's activity since it last asked. */
    struct softgpu_activity (*take_activity)(void);
    /* It first waits for the handlers of finished work, in which HIP lets go of things. */
    struct softgpu_census (*census)(void);
    /* Whether a VMM mapping covers this address. */
    bool (*is_mapped)(uint64_t address);
    /* Whether HIP has yet to release this created_handle. */
    bool (*handle_is_held)(uint64_t handle);
    /* The serial number, never 0 and never reused, of the pool allocation that starts here; 0 if none does. */
    uint64_t (*allocation_serial)(uint64_t address);
    /* How often any thread was refused an allocation or a queue. */
    uint64_t (*refusals)(void);
};
