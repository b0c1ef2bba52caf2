/* The three backends. This header needs no library, so that the supervisor can name them. */
#pragma once

enum backend { BACKEND_HIP, BACKEND_CUDA, BACKEND_SOFT, BACKEND_COUNT };

static inline const char *backend_name(enum backend backend) {
    return backend == BACKEND_HIP ? "hip" : backend == BACKEND_CUDA ? "cuda" : "soft";
}
