/* What a host program calls, through dlsym, around loading HIP on softgpu:
 * dlopen SOFTGPU_LIBRARY by its path (RTLD_NOW | RTLD_LOCAL), call softgpu_prepare, then dlopen libamdhip64. */
#pragma once

#include "base/error.h"

#define SOFTGPU_PREPARE_SYMBOL "softgpu_prepare"
#define SOFTGPU_LACKS_IMPORTS_SYMBOL "softgpu_lacks_imports"

/* Checks the settings in the environment, and puts the start-up cache in front of that library's compiler.
 * False only for bad settings: without the cache, HIP is merely slower to start. */
bool softgpu_prepare(const char *hip_library_path, struct error *error);

/* True, with their names in the message, if that library imports hsa_* functions that softgpu doesn't define. */
bool softgpu_lacks_imports(const char *hip_library_path, struct error *error);
