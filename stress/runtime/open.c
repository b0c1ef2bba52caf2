/* Loading a vendor's library. */
#include "stress/runtime/companions.h"
#include "stress/runtime/soft.h"
#include "stress/runtime/vendor.h"

#include <dlfcn.h>

static const char *expected_library(const struct vendor *vendor) {
    return vendor->runtime.options.backend == BACKEND_CUDA ? "libcuda" : "libamdhip64";
}

static bool load_library(struct vendor *vendor, struct error *error) {
    if (vendor->runtime.options.backend != BACKEND_CUDA)
        companions_load_rocr(vendor->runtime.options.library);
    vendor->library = dlopen(vendor->runtime.options.library, RTLD_NOW | RTLD_LOCAL);
    if (vendor->library)
        return true;
    return error_set(error, "cannot load the runtime: %s. Name a complete installation's %s with --runtime", dlerror(),
                     expected_library(vendor));
}

static bool bind_calls(struct vendor *vendor, struct error *error) {
    const struct runtime_options *options = &vendor->runtime.options;
    shared_bind(vendor);
    vmm_bind(vendor);
    launch_bind(vendor);
    if (options->backend == BACKEND_CUDA)
        cuda_bind(vendor);
    else
        hip_bind(vendor);
    if (!vendor->functions.version || !vendor->functions.device_count)
        return error_set(error, "%s is not a %s, which the backend '%s' needs. Check --runtime and --backend",
                         options->library, expected_library(vendor), backend_name(options->backend));
    return true;
}

struct runtime *runtime_open(const struct runtime_options *options, struct error *error) {
    static struct vendor vendor;
    vendor = (struct vendor){.runtime = {.calls = &vendor.calls, .options = *options}};
    if (options->backend == BACKEND_SOFT && !soft_prepare(&vendor.runtime, error))
        return NULL;
    if (!load_library(&vendor, error) || !bind_calls(&vendor, error))
        return NULL;
    return &vendor.runtime;
}
