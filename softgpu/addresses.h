/* The process's GPU addresses. The thunk takes them from mmap, as ranges with no rights, so this is where `va`, `gran`
 * and `va-reuse` take effect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Counts bytes against `va`. False, with nothing counted, if they don't fit. */
bool addresses_charge(uint64_t size);
void addresses_refund(uint64_t size);

/* Scratch memory has an aperture of its own, and so doesn't count. The thunk takes that range from mmap, and then tells
 * the driver of it. These two need the lock. */
void addresses_note_scratch(unsigned gpu);
bool addresses_is_scratch(unsigned gpu, uint64_t address);

/* Around a VMM reservation by this thread. Unless `fits`, the thunk is refused its range. */
void addresses_begin_reservation(bool fits);
void addresses_end_reservation(void);

/* The thunk's anonymous mmap, and its munmap. Call them without the lock. */
void *addresses_map(void *address, uint64_t size, int protection, int flags);
int addresses_unmap(void *address, uint64_t size);
