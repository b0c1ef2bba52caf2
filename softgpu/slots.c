#include "softgpu/slots.h"

#include "lib/base/units.h"
#include "softgpu/threads.h"

#include <stdbool.h>

#define SLOT_SIZE (8 * MIB)
#define DISTANCE (256 * GIB) /* below the libraries */

enum { SLOTS = 1 << 14 };

static _Atomic uint64_t base; /* 0 while they are off */

static struct {
    uint32_t used; /* the slots from here on have never been taken */
    uint32_t freed[SLOTS], freed_count;
    bool is_freed[SLOTS];
} slots; /* under the lock */

void slots_turn_on(void) {
    base = ((uint64_t)&slots - DISTANCE) / SLOT_SIZE * SLOT_SIZE;
}

void *slots_take(uint64_t size) {
    if (!base || size > SLOT_SIZE)
        return NULL;
    threads_lock();
    uint32_t slot = slots.freed_count ? slots.freed[--slots.freed_count] : slots.used;
    if (slot < SLOTS) {
        slots.is_freed[slot] = false;
        slots.used += slot == slots.used;
    }
    threads_unlock();
    return slot < SLOTS ? (void *)(base + slot * SLOT_SIZE) : NULL;
}

void slots_give_back(uint64_t address) {
    uint64_t slot = (address - base) / SLOT_SIZE;
    if (!base || slot >= SLOTS)
        return;
    threads_lock();
    if (slot < slots.used && !slots.is_freed[slot]) {
        slots.is_freed[slot] = true;
        slots.freed[slots.freed_count++] = (uint32_t)slot;
    }
    threads_unlock();
}
