/* Loading a vendor's library, and finding its functions. */
#include "lib/ipc/hip_variables.h"
#include "stress/runtime/companions.h"
#include "stress/runtime/soft.h"

#include <dlfcn.h>

static bool load_library(struct runtime *runtime, struct error *error) {
    if (runtime->vendor == VENDOR_HIP) {
        companions_load_rocr(runtime->options.library);
        /* HIP reads its variables in its first call. */
        setenv(HIP_SKIP_ABORT_VARIABLE, "0", 0);
    }
    runtime->library = dlopen(runtime->options.library, RTLD_NOW | RTLD_LOCAL);
    return runtime->library ||
           error_set(error, "cannot load the runtime: %s. Name a complete installation's %s with --runtime", dlerror(),
                     backend_get(runtime->options.backend)->library);
}

static void bind_own_calls(struct runtime *runtime) {
    struct abi_functions *functions = &runtime->functions;
    void *library = runtime->library;
    if (runtime->vendor == VENDOR_CUDA) {
        ABI_SHARED_FUNCTIONS(ABI_BIND_CUDA)
        ABI_CUDA_FUNCTIONS(ABI_BIND)
        return;
    }
    ABI_SHARED_FUNCTIONS(ABI_BIND_HIP)
    ABI_HIP_FUNCTIONS(ABI_BIND)
    ABI_HIP_6_FUNCTIONS(ABI_BIND)
    ABI_HIP_COMPILER_FUNCTIONS(ABI_BIND)
    functions->hip_status_name = dlsym(library, "hipGetErrorName");
}

static void bind_forms(struct runtime *runtime) {
    const struct vendor_calls *calls = vendor_calls_get(runtime->vendor);
    runtime->targets = memory_new(calls->invocation_count, sizeof *runtime->targets);
    ARRAY_EACH (call, calls->list)
        ARRAY_EACH (invocation, call->invocations)
            runtime->targets[invocation->number] = invocation->is_helper ? runtime_find_helper(invocation->symbol)
                                                                         : dlsym(runtime->library, invocation->symbol);
}

struct runtime *runtime_open(const struct runtime_options *options, struct error *error) {
    static struct runtime runtime;
    const struct backend_info *backend = backend_get(options->backend);
    runtime = (struct runtime){*options, .vendor = backend->is_cuda ? VENDOR_CUDA : VENDOR_HIP};
    if ((backend->has_observer && !soft_prepare(&runtime, error)) || !load_library(&runtime, error))
        return NULL;
    bind_own_calls(&runtime);
    if (!runtime.functions.version || !runtime.functions.device_count) {
        error_format(error, "%s is not a %s, which the backend '%s' needs. Check --runtime and --backend",
                     options->library, backend->library, backend->name);
        return NULL;
    }
    bind_forms(&runtime);
    return &runtime;
}

const char *runtime_status_name(const struct runtime *runtime, int status) {
    const char *name = NULL;
    if (runtime->vendor == VENDOR_HIP)
        return runtime->functions.hip_status_name ? CALLED(runtime->functions.hip_status_name)(status)
                                                  : "hipErrorUnknown";
    return RUNTIME_CALL_BARE(runtime, cuda_status_name, status, &name) || !name ? "CUDA_ERROR_UNKNOWN" : name;
}
