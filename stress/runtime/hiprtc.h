/* The kernels for an AMD target that has no prebuilt image: compiled by the runtime's own compiler, and cached. */
#pragma once

#include "stress/runtime/capabilities.h"

/* Both set `kernels_file`, for the survey's version and device. */
bool hiprtc_find_cached(struct survey *survey);
bool hiprtc_compile(struct runtime *runtime, struct survey *survey, struct error *error);
