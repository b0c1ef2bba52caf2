/* The modes of the heap oracle, which --heap chooses. */
#pragma once

#define HEAP_REASON "use-after-free" /* the reason in this oracle's findings */

enum heap_mode {
    HEAP_OFF,
    HEAP_POISON, /* deleted blocks are overwritten and held back; a write to one shows later */
    HEAP_GUARD,  /* each block has pages of its own, which its deletion protects, so any access faults */
};

static inline const char *heap_mode_name(enum heap_mode mode) {
    static const char *const names[] = {[HEAP_OFF] = "off", [HEAP_POISON] = "poison", [HEAP_GUARD] = "guard"};
    return names[mode];
}
