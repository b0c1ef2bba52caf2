/* The backends, and what each can do. Code asks this table for the property that it depends on, and not which backend
 * it has. The header needs no library, so that the supervisor and the worker can both use it. */
#pragma once

#include <stdbool.h>

enum backend { BACKEND_HIP, BACKEND_CUDA, BACKEND_SOFT, BACKEND_COUNT };

struct backend_info {
    const char *name;
    const char *library;     /* the runtime's file name, up to ".so" */
    const char *gpu_maker;   /* null unless it is hardware */
    const char *device_file; /* exists where such a GPU does; null unless it is hardware */
    bool is_cuda;            /* its vendor: the runtime is CUDA, and otherwise it is HIP */
    bool is_hardware;        /* a real GPU, which others may share, and which a hang or an undefined call can harm */
    bool has_observer;       /* the driver's own state can be read, to check the runtime against it */
    bool takes_injections;   /* --inject makes faults, and --soft sets the machine's shape */
    bool needs_preloading;   /* each process must have softgpu preloaded, and be given the runtime that was found */
    bool has_heap_guard;     /* --heap can watch the runtime's heap */
    bool has_cold_starts;    /* the runtime compiles kernels as it starts, unless it finds them in a cache */
};

static inline const struct backend_info *backend_get(enum backend backend) {
    static const struct backend_info backends[BACKEND_COUNT] = {
        [BACKEND_HIP] = {.name = "hip",
                         .library = "libamdhip64",
                         .gpu_maker = "AMD",
                         .device_file = "/dev/kfd",
                         .is_hardware = true,
                         .has_heap_guard = true,
                         .has_cold_starts = true},
        [BACKEND_CUDA] = {.name = "cuda",
                          .library = "libcuda",
                          .gpu_maker = "NVIDIA",
                          .device_file = "/dev/nvidiactl",
                          .is_cuda = true,
                          .is_hardware = true},
        [BACKEND_SOFT] = {.name = "soft",
                          .library = "libamdhip64",
                          .has_observer = true,
                          .takes_injections = true,
                          .needs_preloading = true,
                          .has_heap_guard = true,
                          .has_cold_starts = true},
    };
    return &backends[backend];
}

static inline const char *backend_name(enum backend backend) {
    return backend_get(backend)->name;
}
