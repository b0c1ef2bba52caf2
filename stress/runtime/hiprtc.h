/* The kernels for an AMD target that has no prebuilt image: compiled by the runtime's own compiler, and cached. */
#pragma once

#include "stress/runtime/capabilities.h"

/* Both set `kernels_file`, for the probe's version and device. */
bool hiprtc_find_cached(struct capabilities *capabilities);
bool hiprtc_compile(struct runtime *runtime, struct capabilities *capabilities, struct error *error);
