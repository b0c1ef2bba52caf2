/* Injects the failures that --inject asks for. A point is what its at= names. All but inject_configure need the lock.
 */
#pragma once

#include "softgpu/settings.h"

/* `list` is the text of each --inject, joined by ';'. */
bool inject_configure(const char *list, uint64_t seed, struct error *error);

/* What an injection does to a step: a queue's creation, a kernel, a copy, an allocation or a driver call. */
enum inject_outcome {
    INJECT_NOTHING,
    INJECT_REFUSAL,
    INJECT_EXCEPTION,
    INJECT_HANG,     /* it never completes */
    INJECT_LOSS,     /* the GPU is lost: the step is refused, or completes without running */
    INJECT_EVICTION, /* ROCr has just been told of a fault or a reset */
};

/* Call it before each step at that point. */
enum inject_outcome inject_visit(enum softgpu_inject_point point, unsigned gpu);
enum inject_outcome inject_driver_call(unsigned type, unsigned number);
/* Call it after a step that wrote `size` bytes. If true, `bit` is the one among them to flip. */
bool inject_corruption(enum softgpu_inject_point point, uint64_t size, uint64_t *bit);
/* Tells this process's runtime of a reset that another process has injected. True if there was one. */
bool inject_notice_resets(void);
