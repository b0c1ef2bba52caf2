/* A holding is an allocation, reservation, mapping or handle that ROCr has given to HIP, and that HIP hasn't yet
 * released. Call these without the lock.
 *
 * softgpu doesn't serialise ROCr's calls, so ROCr can hand an address out again before the thread that freed it has
 * said so here. A new holding therefore replaces what it overlaps, and a release spares what was made after it began.
 */
#pragma once

#include "softgpu/observer.h"
#include "softgpu/ranges.h"

enum holding_kind { HOLDING_ALLOCATION, HOLDING_RESERVATION, HOLDING_MAPPING, HOLDING_HANDLE, HOLDING_KINDS };

struct holding {
    struct range range; /* for an allocation or a handle, the one byte at its address or its value */
    uint64_t bytes;
    bool is_own; /* HIP made it for itself, and not in one of the program's VMM calls */
    bool is_imported;
    uint64_t serial; /* 0 for none */
};

/* Returns its serial number. */
uint64_t holdings_add(enum holding_kind kind, struct holding holding);
void holdings_retain(enum holding_kind kind, uint64_t address);
/* Read this before the call of ROCr's that releases something, and pass it to holdings_release afterwards. */
uint64_t holdings_last_serial(void);
/* Drops a reference to each holding in the range. */
void holdings_release(enum holding_kind kind, struct range range, uint64_t last_serial);

/* A copy of the one that covers the address, or all zeros. */
struct holding holdings_find(enum holding_kind kind, uint64_t address);
bool holdings_is_held(uint64_t serial);
struct softgpu_census holdings_census(void);
