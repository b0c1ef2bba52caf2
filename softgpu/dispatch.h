/* From a dispatch packet to the C function that stands for its kernel. Both need the lock. */
#pragma once

#include "softgpu/aql.h"

/* `*duration` is how much longer the kernel then takes. False if it raises an exception. */
bool dispatch_run(struct engine *engine, const struct aql_dispatch *packet, uint64_t *duration);
/* Forgets the kernels at those addresses, since the code there may have changed. */
void dispatch_forget(struct range range);
