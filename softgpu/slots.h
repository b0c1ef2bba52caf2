/* Places for the thunk's small ranges that don't depend on the process's layout.
 *
 * The kernel puts such a range into whichever hole between libraries fits, so whether one call gets the address that
 * another has just freed differs from run to run. A schedule is to repeat, and so its ranges get slots in a distant
 * part of the address space, the last that was freed first. Nothing is reserved there: a slot is only a hint for mmap.
 */
#pragma once

#include <stdint.h>

void slots_turn_on(void);
/* Null if slots are off, or the range is too large for one. Call these two without the lock. */
void *slots_take(uint64_t size);
/* It ignores an address that is in no slot. */
void slots_give_back(uint64_t address);
