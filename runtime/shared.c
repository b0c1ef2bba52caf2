/* The calls whose arguments are the same in HIP and CUDA. */
#include "base/memory.h"
#include "runtime/vendor.h"

_Thread_local int vendor_current_device;

static struct abi_location location_of(int device) {
    return (struct abi_location){ABI_LOCATION_DEVICE, device};
}

static union abi_allocation allocation_on(struct runtime *runtime, int device, unsigned handle_types) {
    if (vendor_of(runtime)->hip_5_2_layout)
        return (union abi_allocation){
            .hip_5_2 = {.type = ABI_ALLOCATION_PINNED, .handle_types = handle_types, .location = location_of(device)}};
    return (union abi_allocation){
        .current = {.type = ABI_ALLOCATION_PINNED, .handle_types = handle_types, .location = location_of(device)}};
}

static int pci_address(struct runtime *runtime, char *address, int size) {
    return VENDOR_CALL_BARE(runtime, pci_address, address, size, 0);
}

static int device_sync(struct runtime *runtime) {
    return VENDOR_CALL(runtime, device_sync, );
}

static int granularity(struct runtime *runtime, uint64_t *bytes, int device) {
    union abi_allocation allocation = allocation_on(runtime, device, 0);
    return VENDOR_CALL(runtime, granularity, bytes, &allocation, ABI_GRANULARITY_MINIMUM);
}

static int reserve(struct runtime *runtime, uint64_t *address, uint64_t size, uint64_t alignment) {
    return VENDOR_CALL(runtime, reserve, address, size, alignment, 0, 0);
}

static int address_free(struct runtime *runtime, uint64_t address, uint64_t size) {
    return VENDOR_CALL(runtime, address_free, address, size);
}

static int create(struct runtime *runtime, uint64_t *handle, uint64_t size, int device, unsigned handle_types) {
    union abi_allocation allocation = allocation_on(runtime, device, handle_types);
    return VENDOR_CALL(runtime, create, handle, size, &allocation, 0);
}

static int release(struct runtime *runtime, uint64_t handle) {
    return VENDOR_CALL(runtime, release, handle);
}

static int map(struct runtime *runtime, uint64_t address, uint64_t size, uint64_t handle) {
    return VENDOR_CALL(runtime, map, address, size, 0, handle, 0);
}

static int unmap(struct runtime *runtime, uint64_t address, uint64_t size) {
    return VENDOR_CALL(runtime, unmap, address, size);
}

static int set_access(struct runtime *runtime, uint64_t address, uint64_t size, const struct runtime_access *access,
                      size_t count) {
    struct abi_access *descriptors = access ? memory_new(count + 1, sizeof *descriptors) : NULL;
    for (size_t i = 0; access && i < count; i++)
        descriptors[i] = (struct abi_access){location_of(access[i].device), access[i].flags};
    int status = VENDOR_CALL(runtime, set_access, address, size, descriptors, count);
    free(descriptors);
    return status;
}

static int get_access(struct runtime *runtime, uint64_t *flags, uint64_t address, int device) {
    struct abi_location location = location_of(device);
    return VENDOR_CALL(runtime, get_access, flags, &location, address);
}

static int retain(struct runtime *runtime, uint64_t *handle, uint64_t address) {
    return VENDOR_CALL(runtime, retain, handle, address);
}

static int export_handle(struct runtime *runtime, int *descriptor, uint64_t handle) {
    return VENDOR_CALL(runtime, export_handle, descriptor, handle, ABI_HANDLE_DESCRIPTOR, 0);
}

static int import_handle(struct runtime *runtime, uint64_t *handle, int descriptor) {
    bool by_value = runtime->options.backend == BACKEND_CUDA || runtime->options.import_by_value;
    uint64_t argument = by_value ? (uint64_t)descriptor : (uint64_t)&descriptor;
    return VENDOR_CALL(runtime, import_handle, handle, argument, ABI_HANDLE_DESCRIPTOR);
}

static int device_alloc(struct runtime *runtime, uint64_t *address, uint64_t size) {
    return VENDOR_CALL(runtime, device_alloc, address, size);
}

static int device_free(struct runtime *runtime, uint64_t address) {
    return VENDOR_CALL(runtime, device_free, address);
}

static int host_alloc(struct runtime *runtime, uint64_t *address, uint64_t size) {
    return VENDOR_CALL(runtime, host_alloc, address, size, ABI_HOST_PORTABLE | ABI_HOST_MAPPED);
}

static int host_free(struct runtime *runtime, uint64_t address) {
    return VENDOR_CALL(runtime, host_free, address);
}

static int stream_create(struct runtime *runtime, uint64_t *stream, unsigned flags, int priority) {
    if (priority)
        return VENDOR_CALL(runtime, stream_create_priority, stream, flags, priority);
    return VENDOR_CALL(runtime, stream_create, stream, flags);
}

static int stream_sync(struct runtime *runtime, uint64_t stream) {
    return VENDOR_CALL(runtime, stream_sync, stream);
}

static int stream_destroy(struct runtime *runtime, uint64_t stream) {
    return VENDOR_CALL(runtime, stream_destroy, stream);
}

static int stream_wait(struct runtime *runtime, uint64_t stream, uint64_t event) {
    return VENDOR_CALL(runtime, stream_wait, stream, event, 0);
}

static int event_create(struct runtime *runtime, uint64_t *event, unsigned flags) {
    return VENDOR_CALL(runtime, event_create, event, flags);
}

static int event_record(struct runtime *runtime, uint64_t event, uint64_t stream) {
    return VENDOR_CALL(runtime, event_record, event, stream);
}

static int event_sync(struct runtime *runtime, uint64_t event) {
    return VENDOR_CALL(runtime, event_sync, event);
}

static int event_destroy(struct runtime *runtime, uint64_t event) {
    return VENDOR_CALL(runtime, event_destroy, event);
}

void shared_bind(struct vendor *vendor) {
    vendor->calls.pci_address = pci_address;
    vendor->calls.device_sync = device_sync;
    vendor->calls.granularity = granularity;
    vendor->calls.reserve = reserve;
    vendor->calls.address_free = address_free;
    vendor->calls.create = create;
    vendor->calls.release = release;
    vendor->calls.map = map;
    vendor->calls.unmap = unmap;
    vendor->calls.set_access = set_access;
    vendor->calls.get_access = get_access;
    vendor->calls.retain = retain;
    vendor->calls.export_handle = export_handle;
    vendor->calls.import_handle = import_handle;
    vendor->calls.device_alloc = device_alloc;
    vendor->calls.device_free = device_free;
    vendor->calls.host_alloc = host_alloc;
    vendor->calls.host_free = host_free;
    vendor->calls.stream_create = stream_create;
    vendor->calls.stream_sync = stream_sync;
    vendor->calls.stream_destroy = stream_destroy;
    vendor->calls.stream_wait = stream_wait;
    vendor->calls.event_create = event_create;
    vendor->calls.event_record = event_record;
    vendor->calls.event_sync = event_sync;
    vendor->calls.event_destroy = event_destroy;
}
