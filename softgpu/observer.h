/* Shows a worker what HIP has asked of ROCr and the driver, so that its oracles can check more than on hardware.
 * softgpu exports SOFTGPU_OBSERVER_SYMBOL as a `const struct softgpu_observer`. All of it is thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SOFTGPU_OBSERVER_SYMBOL "softgpu_observer"

/* What became of one thread's calls of ROCr. */
struct softgpu_activity {
    const char
        *refused_call; /* the first hsa_amd_vmem_* call that ROCr turned down by a rule, or null; static storage */
    uint32_t refused_status;
    bool out_of_resources;   /* memory, addresses or a queue were refused: over the budget, or an injected failure */
    bool injected;           /* that failure was injected */
    uint64_t created_handle; /* a serial number for the last from hsa_amd_vmem_handle_create, or 0; never reused */
};

/* What HIP holds of ROCr's in this process. */
struct softgpu_census {
    /* Made in the program's VMM calls. */
    uint64_t reservations, mappings, created_handles, imported_handles;
    /* Made in any other call. From 7.0 on, HIP builds its memory pools of these. */
    uint64_t own_reservations, own_bytes;
    /* The driver's VMM buffers that none of those accounts for: ROCr or libdrm has lost them. */
    uint64_t stray_buffers;
    uint64_t opened_buffers; /* of other processes, through IPC */
};

struct softgpu_observer {
    /* Call these around each call of HIP's. The second gives the calling thread's activity since the first. */
    void (*begin_call)(bool is_of_vmm);
    struct softgpu_activity (*end_call)(void);
    /* It first waits for the handlers of finished work, in which HIP lets go of things. */
    struct softgpu_census (*census)(void);
    /* Whether a VMM mapping covers this address. */
    bool (*is_mapped)(uint64_t address);
    /* Whether HIP has yet to release this created_handle. */
    bool (*handle_is_held)(uint64_t handle);
    /* The serial number, never 0 and never reused, of ROCr's allocation that starts here; 0 if none does. */
    uint64_t (*allocation_serial)(uint64_t address);
    /* How often any thread was refused memory, addresses or a queue. */
    uint64_t (*refusals)(void);
    /* For so many nanoseconds from now, the device does its work only when a thread waits for it. */
    void (*hold_work)(uint64_t time);
    /* The device does all the work that can go ahead now. */
    void (*run_work)(void);
    /* Whether ROCr is running a signal handler of HIP's, or has one to run. */
    bool (*has_handler_due)(void);
    /* From now on, which small ranges of addresses are used again is the same in every run. */
    void (*steady_addresses)(void);
};
