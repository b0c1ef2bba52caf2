#include "stress/chaos/lock_order.h"

#include "lib/base/random.h"

#include <stdatomic.h>

enum { MOST_HELD = 8, PAIRS = 4096, PLACE_BITS = 16 };

static _Thread_local const void *held[MOST_HELD];
static _Thread_local unsigned held_count;
/* Each has the upper bits of a pair's hash, and the place where the second mutex was last taken. */
static _Atomic uint64_t pairs[PAIRS];

void lock_order_note_taken(const void *mutex) {
    if (held_count < MOST_HELD)
        held[held_count++] = mutex;
}

static unsigned find_held(const void *mutex) {
    unsigned index = 0;
    while (index < held_count && held[index] != mutex)
        index++;
    return index;
}

void lock_order_note_released(const void *mutex) {
    unsigned index = find_held(mutex);
    if (index < held_count)
        held[index] = held[--held_count];
}

static uint64_t hash_of(const void *first, const void *second) {
    return random_derive((uintptr_t)first, (uintptr_t)second);
}

bool lock_order_is_inverted(const void *mutex, uint16_t place, uint16_t *opposite) {
    bool is_inverted = false;
    if (find_held(mutex) < held_count)
        return false; /* it is recursive */
    for (unsigned i = 0; i < held_count; i++) {
        uint64_t hash = hash_of(held[i], mutex), reverse = hash_of(mutex, held[i]), seen = pairs[reverse % PAIRS];
        atomic_store_explicit(&pairs[hash % PAIRS], hash >> PLACE_BITS << PLACE_BITS | place, memory_order_relaxed);
        if (seen >> PLACE_BITS != reverse >> PLACE_BITS)
            continue;
        *opposite = (uint16_t)seen;
        is_inverted = true;
    }
    return is_inverted;
}
