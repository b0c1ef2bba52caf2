/* What a program that has softgpu preloaded calls, through dlsym, before it loads HIP. */
#pragma once

#include "lib/base/error.h"

#define SOFTGPU_PREPARE_SYMBOL "softgpu_prepare"

/* Checks the settings in the environment, and puts the start-up cache in front of that library's compiler.
 * False only for bad settings: without the cache, HIP is merely slower to start. */
bool softgpu_prepare(const char *hip_library_path, struct error *error);
