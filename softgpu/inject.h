/* Trouble on request: --inject. All but inject_configure need the lock. */
#pragma once

#include "softgpu/settings.h"

/* `list` is the text of each --inject, joined by ';'. */
bool inject_configure(const char *list, uint64_t seed, struct error *error);

/* What becomes of a step. */
enum inject_outcome {
    INJECT_NOTHING,
    INJECT_REFUSAL,
    INJECT_EXCEPTION,
    INJECT_HANG,     /* it never completes */
    INJECT_LOSS,     /* the GPU is lost: the step is refused, or completes without running */
    INJECT_EVICTION, /* ROCr has just been told of a fault or a reset */
};

/* Comes before each step at that place. */
enum inject_outcome inject_visit(enum softgpu_place place, unsigned gpu);
enum inject_outcome inject_driver_call(unsigned type, unsigned number);
/* Comes after a step that wrote `size` bytes. If true, `bit` is the one among them to flip. */
bool inject_corruption(enum softgpu_place place, uint64_t size, uint64_t *bit);
/* Passes on a reset that struck in another process. True if there was one. */
bool inject_notice_resets(void);
