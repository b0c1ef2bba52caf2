#include "lib/ipc/function_set.h"

static unsigned slot_of(uint32_t offset, unsigned step) {
    return ((offset * UINT64_C(0x9e3779b97f4a7c15) >> 40) + step) % FUNCTION_SET_SLOTS;
}

/* The order is relaxed, and a function that is there already costs only a read, so that this hides no race. */
void function_set_add(struct function_set *set, uint32_t offset) {
    for (unsigned step = 0; offset && step < FUNCTION_SET_SLOTS; step++) {
        _Atomic uint32_t *slot = &set->offsets[slot_of(offset, step)];
        uint32_t there = atomic_load_explicit(slot, memory_order_relaxed);
        if (!there &&
            atomic_compare_exchange_strong_explicit(slot, &there, offset, memory_order_relaxed, memory_order_relaxed))
            return;
        if (there == offset)
            return;
    }
}

bool function_set_has(const struct function_set *set, uint32_t offset) {
    for (unsigned step = 0; step < FUNCTION_SET_SLOTS && set->offsets[slot_of(offset, step)]; step++)
        if (set->offsets[slot_of(offset, step)] == offset)
            return true;
    return false;
}

void function_use_unite(struct function_use *use, const struct function_use *other) {
    for (unsigned slot = 0; slot < FUNCTION_SET_SLOTS; slot++) {
        function_set_add(&use->callable, other->callable.offsets[slot]);
        function_set_add(&use->called, other->called.offsets[slot]);
    }
}
