/* What is particular to libamdhip64, on hardware and on softgpu alike. */
#include "lib/base/text.h"
#include "lib/ipc/hip_variables.h"
#include "stress/runtime/vendor.h"

#include <dlfcn.h>
#include <stdlib.h>

static const int copy_kinds[] = {
    [RUNTIME_HOST_TO_HOST] = ABI_HIP_HOST_TO_HOST,     [RUNTIME_DEVICE_TO_HOST] = ABI_HIP_DEVICE_TO_HOST,
    [RUNTIME_HOST_TO_DEVICE] = ABI_HIP_HOST_TO_DEVICE, [RUNTIME_DEVICE_TO_DEVICE] = ABI_HIP_DEVICE_TO_DEVICE,
    [RUNTIME_ANY_DIRECTION] = ABI_HIP_DEFAULT,
};

static int version(struct runtime *runtime, int *major, int *minor, int *patch) {
    int number = 0;
    int status = VENDOR_CALL(runtime, version, &number);
    *major = number / 10000000;
    *minor = number / 100000 % 100;
    *patch = number % 100000;
    return status;
}

static int device_count(struct runtime *runtime, int *count) {
    return VENDOR_CALL(runtime, device_count, count);
}

static void describe(struct runtime_device *device, const char *name, const char *target, uint64_t memory) {
    TEXT_SET(device->name, "%.255s", name);
    TEXT_SET(device->target, "%.255s", target);
    device->memory = memory;
}

static int old_properties(struct runtime *runtime, struct runtime_device *properties, int device) {
    /* The structure could grow within HIP 5, so the library gets room to spare. */
    struct abi_hip_device found[2] = {0};
    int status = VENDOR_CALL(runtime, hip_properties, properties ? found : NULL, device);
    if (!status && properties)
        describe(properties, found->name, found->target, found->memory);
    return status;
}

/* The call that a program built against this release would make. */
static int device_properties(struct runtime *runtime, struct runtime_device *properties, int device) {
    if (!vendor_of(runtime)->functions.hip_properties_r0600)
        return old_properties(runtime, properties, device);
    struct abi_hip_device_r0600 found = {0};
    int status = VENDOR_CALL(runtime, hip_properties_r0600, properties ? &found : NULL, device);
    if (!status && properties)
        describe(properties, found.name, found.target, found.memory);
    return status;
}

static int set_device(struct runtime *runtime, int device) {
    int status = VENDOR_CALL(runtime, hip_set_device, device);
    if (!status && device >= 0)
        vendor_current_device = device;
    return status;
}

static int set_bytes(struct runtime *runtime, uint64_t address, uint8_t value, uint64_t size) {
    return VENDOR_CALL(runtime, hip_set_bytes, address, value, size);
}

static int set_bytes_async(struct runtime *runtime, uint64_t address, uint8_t value, uint64_t size, uint64_t stream) {
    return VENDOR_CALL(runtime, hip_set_bytes_async, address, value, size, stream);
}

static int copy(struct runtime *runtime, uint64_t to, uint64_t from, uint64_t size, enum runtime_direction direction) {
    return VENDOR_CALL(runtime, hip_copy, to, from, size, copy_kinds[direction]);
}

static int copy_async(struct runtime *runtime, uint64_t to, uint64_t from, uint64_t size,
                      enum runtime_direction direction, uint64_t stream) {
    return VENDOR_CALL(runtime, hip_copy_async, to, from, size, copy_kinds[direction], stream);
}

static int has_pools(struct runtime *runtime, int *answer) {
    return VENDOR_CALL(runtime, attribute, answer, ABI_HIP_HAS_POOLS, 0);
}

static int peer_enable(struct runtime *runtime, int peer, unsigned flags) {
    return VENDOR_CALL(runtime, hip_peer_enable, peer, flags);
}

static int peer_disable(struct runtime *runtime, int peer) {
    return VENDOR_CALL(runtime, hip_peer_disable, peer);
}

static int pitched_alloc(struct runtime *runtime, uint64_t *address, uint64_t *pitch, uint64_t width, uint64_t height) {
    return VENDOR_CALL(runtime, hip_pitched_alloc, address, pitch, width, height);
}

static int copy_peer(struct runtime *runtime, const struct runtime_peer_copy *work) {
    return VENDOR_CALL_ON(runtime, work, hip_copy_peer, work->to, work->to_device, work->from, work->from_device,
                          work->size);
}

static struct abi_hip_surface surface_of(struct runtime_surface surface, const struct runtime_box *box) {
    return (struct abi_hip_surface){surface.address, surface.pitch, box->width, surface.rows};
}

static int set_box(struct runtime *runtime, const struct runtime_box *box, uint8_t value) {
    struct abi_hip_extent extent = {box->width, box->height, box->depth};
    if (box->three_dimensional)
        return VENDOR_CALL_ON(runtime, box, hip_set_3d, surface_of(box->to, box), value, extent);
    return VENDOR_CALL_ON(runtime, box, hip_set_2d, box->to.address, box->to.pitch, value, box->width, box->height);
}

static int copy_box(struct runtime *runtime, const struct runtime_box *box, enum runtime_direction direction) {
    struct abi_hip_copy_3d work = {.from.surface = surface_of(box->from, box),
                                   .to.surface = surface_of(box->to, box),
                                   .extent = {box->width, box->height, box->depth},
                                   .kind = copy_kinds[direction]};
    if (box->three_dimensional)
        return VENDOR_CALL_ON(runtime, box, hip_copy_3d, &work);
    return VENDOR_CALL_ON(runtime, box, hip_copy_2d, box->to.address, box->to.pitch, box->from.address, box->from.pitch,
                          box->width, box->height, work.kind);
}

static const char *status_name(struct runtime *runtime, int status) {
    const char *(*name)(int) = vendor_of(runtime)->functions.hip_status_name;
    return name ? name(status) : "hipErrorUnknown";
}

void hip_bind(struct vendor *vendor) {
    struct abi_functions *functions = &vendor->functions;
    void *library = vendor->library;
    ABI_SHARED_FUNCTIONS(ABI_BIND_HIP)
    ABI_HIP_FUNCTIONS(ABI_BIND)
    ABI_HIP_6_FUNCTIONS(ABI_BIND)
    /* HIP reads its variables in its first call. */
    setenv(HIP_SKIP_ABORT_VARIABLE, "0", 0);
    functions->hip_status_name = dlsym(library, "hipGetErrorName");
    /* Asking for the version would start the runtime, so an export that came with 5.3 tells the layouts apart. */
    vendor->hip_5_2_layout = !dlsym(library, "hipDeviceSetLimit");
    VENDOR_OWN_CALLS(VENDOR_ADD_CALL)
}
