/* GPU addresses. As with the real driver they are taken from the process's own address space, so they never collide
 * with a host pointer, and the CPU can't touch them until they are opened to it. Needs no lock. */
#pragma once

#include "softgpu/fresh.h"

#include <stdbool.h>

struct addresses {
    struct range usable;
    struct range padded; /* with the guard pages and what alignment skipped */
    struct tract *tract; /* in place of that, with va-reuse=0 */
    bool is_open;
};

/* `size` is in whole pages. The hint is followed if it is aligned and free. False if the `va` ceiling is in the way. */
bool addresses_take(struct addresses *addresses, uint64_t size, uint64_t alignment, uint64_t hint);
/* Puts zeroed host memory at the usable range. */
bool addresses_open_to_cpu(struct addresses *addresses);
void addresses_give_back(const struct addresses *addresses);
/* Counts bytes against the ceiling, with no range behind them. */
bool addresses_charge(uint64_t size);
void addresses_refund(uint64_t size);
