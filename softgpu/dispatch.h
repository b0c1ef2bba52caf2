/* Runs the kernel that a packet names. All of it needs the lock. */
#pragma once

#include "softgpu/aql.h"

enum dispatch_end {
    DISPATCH_RAN,
    DISPATCH_WAITS,    /* for memory to change, so it must be tried again */
    DISPATCH_RAISES,   /* an exception was injected */
    DISPATCH_OVERRUNS, /* the packet gives it less LDS or scratch memory than its code needs */
};

/* `*duration` is set to how long the kernel goes on. */
enum dispatch_end dispatch_run(struct engine *engine, const struct aql_dispatch *packet, uint64_t *duration);
/* For addresses at which other code may be loaded. */
void dispatch_forget(struct range range);
