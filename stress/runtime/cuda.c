/* What is particular to libcuda. Like NVIDIA's own runtime, it starts the driver at the first call, and makes a
 * device's primary context current in each thread that needs one. */
#include "lib/base/text.h"
#include "stress/runtime/vendor.h"

#include <dlfcn.h>
#include <pthread.h>

static uint64_t contexts[VENDOR_MAX_DEVICES]; /* each retained once, and for good */
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool has_context;

/* cuInit may be called any number of times. */
static int find_device(struct runtime *runtime, int *device, int ordinal) {
    return VENDOR_CALL_BARE(runtime, cuda_init, 0) ?: VENDOR_CALL_BARE(runtime, cuda_device, device, ordinal);
}

static int primary_context(struct runtime *runtime, uint64_t *context, int ordinal) {
    int device = 0;
    int status = find_device(runtime, &device, ordinal);
    if (status)
        return status;
    if (ordinal < 0 || ordinal >= VENDOR_MAX_DEVICES)
        return ABI_INVALID_DEVICE;
    pthread_mutex_lock(&contexts_lock);
    *context = contexts[ordinal];
    if (!*context)
        status = VENDOR_CALL_BARE(runtime, cuda_retain_context, context, device);
    if (!status)
        contexts[ordinal] = *context;
    pthread_mutex_unlock(&contexts_lock);
    return status;
}

static int set_device(struct runtime *runtime, int device) {
    uint64_t context = 0;
    int status = primary_context(runtime, &context, device) ?: VENDOR_CALL_BARE(runtime, cuda_set_context, context);
    if (status)
        return status;
    vendor_current_device = device;
    has_context = true;
    return RUNTIME_OK;
}

static int enter(struct runtime *runtime) {
    return has_context ? RUNTIME_OK : set_device(runtime, 0);
}

static int version(struct runtime *runtime, int *major, int *minor, int *patch) {
    int number = 0;
    int status = VENDOR_CALL_BARE(runtime, version, &number);
    *major = number / 1000;
    *minor = number % 1000 / 10;
    *patch = 0;
    return status;
}

static int device_count(struct runtime *runtime, int *count) {
    return VENDOR_CALL_BARE(runtime, cuda_init, 0) ?: VENDOR_CALL_BARE(runtime, device_count, count);
}

static int device_properties(struct runtime *runtime, struct runtime_device *properties, int ordinal) {
    if (!properties)
        return RUNTIME_INVALID_VALUE;
    int device = 0, major = 0, minor = 0;
    int status = find_device(runtime, &device, ordinal);
    if (!status)
        status = VENDOR_CALL_BARE(runtime, cuda_device_name, properties->name, sizeof properties->name, device);
    if (!status)
        status = VENDOR_CALL_BARE(runtime, cuda_device_memory, &properties->memory, device);
    if (!status)
        status = VENDOR_CALL_BARE(runtime, attribute, &major, ABI_CUDA_CAPABILITY_MAJOR, device);
    if (!status)
        status = VENDOR_CALL_BARE(runtime, attribute, &minor, ABI_CUDA_CAPABILITY_MINOR, device);
    if (!status)
        TEXT_SET(properties->target, "sm_%d%d", major, minor);
    return status;
}

static int set_bytes(struct runtime *runtime, uint64_t address, uint8_t value, uint64_t size) {
    return VENDOR_CALL(runtime, cuda_set_bytes, address, value, size);
}

static int set_bytes_async(struct runtime *runtime, uint64_t address, uint8_t value, uint64_t size, uint64_t stream) {
    return VENDOR_CALL(runtime, cuda_set_bytes_async, address, value, size, stream);
}

/* Host to host has no call of its own: cuMemcpy tells the direction from the addresses. */
static int copy(struct runtime *runtime, uint64_t to, uint64_t from, uint64_t size, enum runtime_direction direction) {
    switch (direction) {
    case RUNTIME_HOST_TO_DEVICE:
        return VENDOR_CALL(runtime, cuda_copy_in, to, from, size);
    case RUNTIME_DEVICE_TO_HOST:
        return VENDOR_CALL(runtime, cuda_copy_out, to, from, size);
    case RUNTIME_DEVICE_TO_DEVICE:
        return VENDOR_CALL(runtime, cuda_copy_within, to, from, size);
    default:
        return VENDOR_CALL(runtime, cuda_copy, to, from, size);
    }
}

static int copy_async(struct runtime *runtime, uint64_t to, uint64_t from, uint64_t size,
                      enum runtime_direction direction, uint64_t stream) {
    switch (direction) {
    case RUNTIME_HOST_TO_DEVICE:
        return VENDOR_CALL(runtime, cuda_copy_in_async, to, from, size, stream);
    case RUNTIME_DEVICE_TO_HOST:
        return VENDOR_CALL(runtime, cuda_copy_out_async, to, from, size, stream);
    case RUNTIME_DEVICE_TO_DEVICE:
        return VENDOR_CALL(runtime, cuda_copy_within_async, to, from, size, stream);
    default:
        return VENDOR_CALL(runtime, cuda_copy_async, to, from, size, stream);
    }
}

static int has_pools(struct runtime *runtime, int *answer) {
    return VENDOR_CALL(runtime, attribute, answer, ABI_CUDA_HAS_POOLS, 0);
}

static int peer_enable(struct runtime *runtime, int peer, unsigned flags) {
    uint64_t context = 0;
    return primary_context(runtime, &context, peer) ?: VENDOR_CALL(runtime, cuda_peer_enable, context, flags);
}

static int peer_disable(struct runtime *runtime, int peer) {
    uint64_t context = 0;
    return primary_context(runtime, &context, peer) ?: VENDOR_CALL(runtime, cuda_peer_disable, context);
}

static int pitched_alloc(struct runtime *runtime, uint64_t *address, uint64_t *pitch, uint64_t width, uint64_t height) {
    return VENDOR_CALL(runtime, cuda_pitched_alloc, address, pitch, width, height, sizeof(uint64_t));
}

static int copy_peer(struct runtime *runtime, const struct runtime_peer_copy *work) {
    uint64_t to = 0, from = 0;
    int status = primary_context(runtime, &to, work->to_device) ?: primary_context(runtime, &from, work->from_device);
    return status ?: VENDOR_CALL_ON(runtime, work, cuda_copy_peer, work->to, to, work->from, from, work->size);
}

/* The driver has no memset in three dimensions, so that is one call for each slice. */
static int set_box(struct runtime *runtime, const struct runtime_box *box, uint8_t value) {
    int status = RUNTIME_OK;
    for (uint64_t slice = 0; slice < box->depth && !status; slice++)
        status = VENDOR_CALL_ON(runtime, box, cuda_set_2d, box->to.address + slice * box->to.rows * box->to.pitch,
                                box->to.pitch, value, box->width, box->height);
    return status;
}

static struct abi_cuda_surface surface_of(struct runtime_surface surface, enum runtime_direction direction,
                                          bool on_device) {
    int type = direction == RUNTIME_ANY_DIRECTION ? ABI_CUDA_UNIFIED : on_device ? ABI_CUDA_DEVICE : ABI_CUDA_HOST;
    struct abi_cuda_surface result = {.memory_type = type, .pitch = surface.pitch, .rows = surface.rows};
    *(type == ABI_CUDA_HOST ? &result.host : &result.device) = surface.address;
    return result;
}

/* In two dimensions too, since cuMemcpy2D may refuse a pitch that cuMemAllocPitch didn't give. */
static int copy_box(struct runtime *runtime, const struct runtime_box *box, enum runtime_direction direction) {
    struct abi_cuda_copy_3d work = {surface_of(box->from, direction, direction & RUNTIME_DEVICE_TO_HOST),
                                    surface_of(box->to, direction, direction & RUNTIME_HOST_TO_DEVICE), box->width,
                                    box->height, box->depth};
    return VENDOR_CALL_ON(runtime, box, cuda_copy_3d, &work);
}

static const char *status_name(struct runtime *runtime, int status) {
    const char *name = NULL;
    return VENDOR_CALL_BARE(runtime, cuda_status_name, status, &name) || !name ? "CUDA_ERROR_UNKNOWN" : name;
}

void cuda_bind(struct vendor *vendor) {
    struct abi_functions *functions = &vendor->functions;
    void *library = vendor->library;
    ABI_SHARED_FUNCTIONS(ABI_BIND_CUDA)
    ABI_CUDA_FUNCTIONS(ABI_BIND)
    vendor->enter = enter;
    VENDOR_OWN_CALLS(VENDOR_ADD_CALL)
}
