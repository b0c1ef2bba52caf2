/* The heap oracle: makes the runtime's uses after free visible, though it was built with no sanitizer. It covers the
 * objects that HIP and ROCr themselves make with `new` and end with `delete`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HEAP_REASON "use-after-free" /* of its findings */

enum heap_mode {
    HEAP_OFF,
    HEAP_POISON, /* deleted blocks are overwritten and held back; a write to one shows later */
    HEAP_GUARD,  /* each block has pages of its own, which close with it; any access faults on the spot */
};

static inline const char *heap_mode_name(enum heap_mode mode) {
    return mode == HEAP_GUARD ? "guard" : mode == HEAP_POISON ? "poison" : "off";
}

/* Once the library at that path is loaded, and before its first call. False if it imports no `delete`. */
bool heap_install(enum heap_mode mode, const char *library);
/* Ends the worker with a finding if a block that was deleted since the last review has been written to. */
void heap_review(void);
/* Whether a faulting address is in a block that HEAP_GUARD has closed. Safe in a signal handler. */
bool heap_is_deleted(uint64_t address);
