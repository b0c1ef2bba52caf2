/* Virtual memory management, whose calls are alike in HIP and CUDA. */
#include "lib/base/memory.h"
#include "stress/runtime/vendor.h"

/* Yields `storage`, filled in; or null for null. */
static const union abi_allocation *translate(struct runtime *runtime, const struct runtime_allocation *wanted,
                                             union abi_allocation *storage) {
    if (!wanted)
        return NULL;
    struct abi_location location = {wanted->location, wanted->device};
    if (vendor_of(runtime)->hip_5_2_layout)
        *storage = (union abi_allocation){
            .hip_5_2 = {.type = wanted->type, .handle_types = wanted->handle_types, .location = location}};
    else
        *storage = (union abi_allocation){
            .current = {.type = wanted->type, .handle_types = wanted->handle_types, .location = location}};
    return storage;
}

static int granularity(struct runtime *runtime, uint64_t *bytes, const struct runtime_allocation *wanted, int option) {
    union abi_allocation allocation;
    return VENDOR_CALL(runtime, granularity, bytes, translate(runtime, wanted, &allocation), option);
}

static int create(struct runtime *runtime, uint64_t *handle, uint64_t size, const struct runtime_allocation *wanted,
                  uint64_t flags) {
    union abi_allocation allocation;
    return VENDOR_CALL(runtime, create, handle, size, translate(runtime, wanted, &allocation), flags);
}

/* VMM is a stub in the release with the other layout. */
static int handle_properties(struct runtime *runtime, struct runtime_allocation *properties, uint64_t handle) {
    union abi_allocation found = {0};
    int status = VENDOR_CALL(runtime, handle_properties, properties ? &found : NULL, handle);
    if (properties)
        *properties = (struct runtime_allocation){found.current.type, found.current.location.type,
                                                  found.current.location.id, found.current.handle_types};
    return status;
}

static int map_array(struct runtime *runtime, bool has_list, unsigned count, uint64_t stream) {
    uint64_t entry[32] = {0}; /* more than either vendor's */
    return VENDOR_CALL(runtime, map_array, has_list ? (uint64_t)entry : 0, count, stream);
}

static int set_access(struct runtime *runtime, uint64_t address, uint64_t size, const struct runtime_access *access,
                      size_t count) {
    struct abi_access *descriptors = access ? memory_new(count + 1, sizeof *descriptors) : NULL;
    for (size_t i = 0; access && i < count; i++)
        descriptors[i] = (struct abi_access){{access[i].location, access[i].device}, access[i].flags};
    int status = VENDOR_CALL(runtime, set_access, address, size, descriptors, count);
    free(descriptors);
    return status;
}

static int get_access(struct runtime *runtime, uint64_t *flags, uint64_t address, const struct runtime_access *whose) {
    struct abi_location location = {whose ? whose->location : 0, whose ? whose->device : 0};
    return VENDOR_CALL(runtime, get_access, flags, whose ? &location : NULL, address);
}

static int import_handle(struct runtime *runtime, uint64_t *handle, int descriptor, int type) {
    bool by_value = runtime->options.backend == BACKEND_CUDA || runtime->options.import_by_value;
    uint64_t argument = descriptor < 0 ? 0 : by_value ? (uint64_t)descriptor : (uint64_t)&descriptor;
    return VENDOR_CALL(runtime, import_handle, handle, argument, type);
}

static int reserve(struct runtime *runtime, uint64_t *address, uint64_t size, uint64_t alignment, uint64_t hint,
                   uint64_t flags) {
    return VENDOR_CALL(runtime, reserve, address, size, alignment, hint, flags);
}

static int address_free(struct runtime *runtime, uint64_t address, uint64_t size) {
    return VENDOR_CALL(runtime, address_free, address, size);
}

static int release(struct runtime *runtime, uint64_t handle) {
    return VENDOR_CALL(runtime, release, handle);
}

static int map(struct runtime *runtime, uint64_t address, uint64_t size, uint64_t offset, uint64_t handle,
               uint64_t flags) {
    return VENDOR_CALL(runtime, map, address, size, offset, handle, flags);
}

static int unmap(struct runtime *runtime, uint64_t address, uint64_t size) {
    return VENDOR_CALL(runtime, unmap, address, size);
}

static int retain(struct runtime *runtime, uint64_t *handle, uint64_t address) {
    return VENDOR_CALL(runtime, retain, handle, address);
}

static int export_handle(struct runtime *runtime, int *descriptor, uint64_t handle, int type, uint64_t flags) {
    return VENDOR_CALL(runtime, export_handle, descriptor, handle, type, flags);
}

void vmm_bind(struct vendor *vendor) {
    vendor->calls.granularity = granularity;
    vendor->calls.create = create;
    vendor->calls.handle_properties = handle_properties;
    vendor->calls.map_array = map_array;
    vendor->calls.set_access = set_access;
    vendor->calls.get_access = get_access;
    vendor->calls.import_handle = import_handle;
    vendor->calls.reserve = reserve;
    vendor->calls.address_free = address_free;
    vendor->calls.release = release;
    vendor->calls.map = map;
    vendor->calls.unmap = unmap;
    vendor->calls.retain = retain;
    vendor->calls.export_handle = export_handle;
}
