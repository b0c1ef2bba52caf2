/* The modes of the heap oracle, which --heap chooses. */
#pragma once

#define HEAP_REASON "use-after-free" /* of its findings */

enum heap_mode {
    HEAP_OFF,
    HEAP_POISON, /* deleted blocks are overwritten and held back; a write to one shows later */
    HEAP_GUARD,  /* each block has pages of its own, which close with it; any access faults on the spot */
};

static inline const char *heap_mode_name(enum heap_mode mode) {
    return mode == HEAP_GUARD ? "guard" : mode == HEAP_POISON ? "poison" : "off";
}
