/* softgpu stands between HIP and a few of ROCr's functions, and passes each call on. It records the calls for the
 * observer, and injects failures here, since ROCr serves most allocations without calling the driver.
 * ROCr's objects are all one 64-bit handle, and a test holds these constants against its headers. */
#pragma once

#include "softgpu/settings.h"

#include <stdatomic.h>

enum {
    ROCR_SUCCESS = 0x0,
    ROCR_ERROR = 0x1000,
    ROCR_ERROR_INVALID_ALLOCATION = 0x1003,
    ROCR_ERROR_OUT_OF_RESOURCES = 0x1008,
    ROCR_AGENT_INFO_NODE = 16,
    ROCR_POOL_INFO_RUNTIME_ALLOC_GRANULE = 6,
    ROCR_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE = 18,
    ROCR_WAIT_STATE_ACTIVE = 1,
    ROCR_QUEUE_RING_WORD = 1, /* of the 64-bit words of a queue */
};

/* ROCr's own function of that name. */
#define ROCR(name)                                                                                                     \
    ({                                                                                                                 \
        static __typeof__(&(name)) _Atomic found;                                                                      \
        if (!found)                                                                                                    \
            found = (__typeof__(&(name)))rocr_find(#name);                                                             \
        atomic_load(&found);                                                                                           \
    })

void *rocr_find(const char *name);

/* The GPU that an agent is, or that owns a memory pool. False for the CPU, and for what isn't one. */
bool rocr_find_gpu(uint64_t agent, unsigned *gpu);
bool rocr_find_gpu_of_pool(uint64_t pool, unsigned *gpu);

/* Call it before ROCr's function, without the lock. If it returns a failure, return that in place of calling ROCr. */
uint32_t rocr_admit(enum softgpu_inject_point point, unsigned gpu);
/* Notes a shortage where ROCr itself turns down an allocation that is larger than the memory. Yields the status. */
uint32_t rocr_note_allocation(uint32_t status);

bool rocr_has_handler_due(void);
/* Returns once ROCr has run each of HIP's signal handlers that was due, or after some seconds. */
void rocr_await_handlers(void);
