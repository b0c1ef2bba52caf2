/* softgpu runs no GPU code. It knows some kernels by name and number of arguments, and does their work in C. */
#pragma once

#include "softgpu/engine.h"

enum { KERNEL_MAX_ARGUMENTS = 10 };

struct kernel_launch {
    struct engine *engine;
    uint64_t duration;            /* how long the kernel goes on after `run`, in nanoseconds */
    uint64_t grid[3], group_size; /* in work-items */
    /* The explicit arguments, zero-extended. `word` is a scalar's value. */
    union kernel_argument {
        uint64_t word, vector[4];
    } arguments[KERNEL_MAX_ARGUMENTS];
};

struct kernel {
    const char *name;
    unsigned argument_count;
    enum softgpu_inject_point point;
    void (*run)(struct kernel_launch *launch);
    bool (*is_ready)(struct kernel_launch *launch); /* of one that waits for memory to change; or null */
};

/* Each ends with a nameless entry. */
extern const struct kernel kernel_builtins[]; /* HIP's own */
extern const struct kernel kernel_ours[];     /* those of lib/kernels/source.h */
