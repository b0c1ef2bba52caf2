/* The process's GPU addresses. The thunk (libhsakmt, through which ROCr calls the driver) takes them from mmap, as
 * ranges with no rights. So this is where --soft's `va`, `gran` and `va-reuse` take effect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Counts bytes against `va`. False, with nothing counted, if they don't fit. */
bool addresses_charge(uint64_t size);
void addresses_refund(uint64_t size);

/* The thunk takes a range for scratch memory from mmap, and then tells the driver of it. These two need the lock. */
void addresses_note_scratch(unsigned gpu);
/* Whether an allocation at that address, or at none if it is 0, counts against `va`. */
bool addresses_count(unsigned gpu, uint64_t address);

/* Call these around a VMM reservation by this thread. Unless `fits`, the thunk is refused its range. */
void addresses_begin_reservation(bool fits);
void addresses_end_reservation(void);

/* The thunk's anonymous mmap, and its munmap. Call them without the lock. */
void *addresses_map(void *address, uint64_t size, int protection, int flags);
int addresses_unmap(void *address, uint64_t size);
