/* The calls whose arguments are the same in HIP and CUDA, but for VMM's. */
#include "stress/runtime/vendor.h"

_Thread_local int vendor_current_device;

static int pci_address(struct runtime *runtime, char *address, int size) {
    return VENDOR_CALL_BARE(runtime, pci_address, address, size, 0);
}

static int device_sync(struct runtime *runtime) {
    return VENDOR_CALL(runtime, device_sync, );
}

static int mem_info(struct runtime *runtime, uint64_t *free_bytes, uint64_t *total_bytes) {
    return VENDOR_CALL(runtime, mem_info, free_bytes, total_bytes);
}

static int can_access_peer(struct runtime *runtime, int *answer, int device, int peer) {
    return VENDOR_CALL(runtime, can_access_peer, answer, device, peer);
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

static int stream_query(struct runtime *runtime, uint64_t stream) {
    return VENDOR_CALL(runtime, stream_query, stream);
}

static int event_query(struct runtime *runtime, uint64_t event) {
    return VENDOR_CALL(runtime, event_query, event);
}

static int pool_alloc(struct runtime *runtime, uint64_t *address, uint64_t size, uint64_t stream) {
    return VENDOR_CALL(runtime, pool_alloc, address, size, stream);
}

static int pool_free(struct runtime *runtime, uint64_t address, uint64_t stream) {
    return VENDOR_CALL(runtime, pool_free, address, stream);
}

static int pool_trim(struct runtime *runtime, int device, uint64_t keep) {
    uint64_t pool = 0;
    return VENDOR_CALL(runtime, default_pool, &pool, device) ?: VENDOR_CALL(runtime, pool_trim, pool, keep);
}

static int pool_set(struct runtime *runtime, int device, int attribute, uint64_t value) {
    uint64_t pool = 0;
    return VENDOR_CALL(runtime, default_pool, &pool, device) ?: VENDOR_CALL(runtime, pool_set, pool, attribute, &value);
}

static int pool_get(struct runtime *runtime, uint64_t *value, int device, int attribute) {
    uint64_t pool = 0;
    return VENDOR_CALL(runtime, default_pool, &pool, device) ?: VENDOR_CALL(runtime, pool_get, pool, attribute, value);
}

static int capture_begin(struct runtime *runtime, uint64_t stream, int mode) {
    return VENDOR_CALL(runtime, capture_begin, stream, mode);
}

static int capture_end(struct runtime *runtime, uint64_t *graph, uint64_t stream) {
    return VENDOR_CALL(runtime, capture_end, stream, graph);
}

static int graph_instantiate(struct runtime *runtime, uint64_t *exec, uint64_t graph) {
    return VENDOR_CALL(runtime, graph_instantiate, exec, graph, 0);
}

static int graph_launch(struct runtime *runtime, uint64_t exec, uint64_t stream) {
    return VENDOR_CALL(runtime, graph_launch, exec, stream);
}

static int graph_destroy(struct runtime *runtime, uint64_t graph) {
    return VENDOR_CALL(runtime, graph_destroy, graph);
}

static int exec_destroy(struct runtime *runtime, uint64_t exec) {
    return VENDOR_CALL(runtime, exec_destroy, exec);
}

void shared_bind(struct vendor *vendor) {
    vendor->calls.pci_address = pci_address;
    vendor->calls.device_sync = device_sync;
    vendor->calls.mem_info = mem_info;
    vendor->calls.can_access_peer = can_access_peer;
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
    vendor->calls.stream_query = stream_query;
    vendor->calls.event_query = event_query;
    vendor->calls.pool_alloc = pool_alloc;
    vendor->calls.pool_free = pool_free;
    vendor->calls.pool_trim = pool_trim;
    vendor->calls.pool_set = pool_set;
    vendor->calls.pool_get = pool_get;
    vendor->calls.capture_begin = capture_begin;
    vendor->calls.capture_end = capture_end;
    vendor->calls.graph_instantiate = graph_instantiate;
    vendor->calls.graph_launch = graph_launch;
    vendor->calls.graph_destroy = graph_destroy;
    vendor->calls.exec_destroy = exec_destroy;
}
