/* Finding and choosing devices, where HIP and CUDA differ. Like NVIDIA's own runtime, this starts CUDA's driver at the
 * first call, and makes a device's primary context current in each thread that needs one. */
#include "lib/base/text.h"
#include "stress/runtime/runtime.h"

#include <pthread.h>

static uint64_t contexts[MAX_DEVICES]; /* each retained once, and for good */
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool has_context;

/* cuInit may be called any number of times. */
static int find_cuda_device(const struct runtime *runtime, int *device, int ordinal) {
    return RUNTIME_CALL_BARE(runtime, cuda_init, 0) ?: RUNTIME_CALL_BARE(runtime, cuda_device, device, ordinal);
}

int runtime_primary_context(const struct runtime *runtime, uint64_t *context, int device) {
    int found = 0;
    int status = find_cuda_device(runtime, &found, device);
    if (status)
        return status;
    if (device < 0 || device >= MAX_DEVICES)
        return ABI_INVALID_DEVICE;
    pthread_mutex_lock(&contexts_lock);
    *context = contexts[device];
    if (!*context)
        status = RUNTIME_CALL_BARE(runtime, cuda_retain_context, context, found);
    if (!status)
        contexts[device] = *context;
    pthread_mutex_unlock(&contexts_lock);
    return status;
}

int runtime_set_device(const struct runtime *runtime, int device) {
    uint64_t context = 0;
    if (runtime->vendor == VENDOR_HIP)
        return RUNTIME_CALL_BARE(runtime, hip_set_device, device);
    int status =
        runtime_primary_context(runtime, &context, device) ?: RUNTIME_CALL_BARE(runtime, cuda_set_context, context);
    has_context |= !status;
    return status;
}

int runtime_enter(const struct runtime *runtime) {
    return runtime->vendor == VENDOR_HIP || has_context ? RUNTIME_OK : runtime_set_device(runtime, 0);
}

int runtime_version(const struct runtime *runtime, int *major, int *minor, int *patch) {
    int number = 0;
    int status = RUNTIME_CALL_BARE(runtime, version, &number);
    bool is_hip = runtime->vendor == VENDOR_HIP;
    *major = number / (is_hip ? 10000000 : 1000);
    *minor = is_hip ? number / 100000 % 100 : number % 1000 / 10;
    *patch = is_hip ? number % 100000 : 0;
    return status;
}

int runtime_count_devices(const struct runtime *runtime, int *count) {
    int status = runtime->vendor == VENDOR_CUDA ? RUNTIME_CALL_BARE(runtime, cuda_init, 0) : RUNTIME_OK;
    return status ?: RUNTIME_CALL_BARE(runtime, device_count, count);
}

static int describe_cuda_device(const struct runtime *runtime, struct runtime_device *properties, int ordinal) {
    int device = 0, major = 0, minor = 0;
    int status = find_cuda_device(runtime, &device, ordinal);
    if (!status)
        status = RUNTIME_CALL_BARE(runtime, cuda_device_name, properties->name, sizeof properties->name, device);
    if (!status)
        status = RUNTIME_CALL_BARE(runtime, cuda_device_memory, &properties->memory, device);
    if (!status)
        status = RUNTIME_CALL_BARE(runtime, attribute, &major, ABI_CUDA_CAPABILITY_MAJOR, device);
    if (!status)
        status = RUNTIME_CALL_BARE(runtime, attribute, &minor, ABI_CUDA_CAPABILITY_MINOR, device);
    if (!status)
        TEXT_SET(properties->target, "sm_%d%d", major, minor);
    return status;
}

static void describe(struct runtime_device *device, const char *name, const char *target, uint64_t memory) {
    TEXT_SET(device->name, "%.255s", name);
    TEXT_SET(device->target, "%.255s", target);
    device->memory = memory;
}

int runtime_describe_device(const struct runtime *runtime, struct runtime_device *properties, int device) {
    if (runtime->vendor == VENDOR_CUDA)
        return describe_cuda_device(runtime, properties, device);
    if (runtime->functions.hip_properties_r0600) {
        struct abi_hip_device_r0600 found = {0};
        int status = RUNTIME_CALL_BARE(runtime, hip_properties_r0600, &found, device);
        describe(properties, found.name, found.target, found.memory);
        return status;
    }
    /* The structure could grow within HIP 5, so the library gets room to spare. */
    struct abi_hip_device found[2] = {0};
    int status = RUNTIME_CALL_BARE(runtime, hip_properties, found, device);
    describe(properties, found->name, found->target, found->memory);
    return status;
}
