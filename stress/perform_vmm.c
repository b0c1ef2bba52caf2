/* Each operation of virtual memory management as a call of the runtime's. */
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <unistd.h>

static int set_access(struct runtime *runtime, const struct call *call) {
    struct runtime_access descriptors[MAX_LIST];
    unsigned count = call_item_count(call);
    uint64_t form = call_value(call, ARG_DESC);
    for (unsigned i = 0; i < count; i++)
        descriptors[i] =
            (struct runtime_access){call_item(call, ARG_DEVICES, i), (unsigned)call_item(call, ARG_ACCESS, i),
                                    (int)call_value(call, ARG_LOCATION)};
    return runtime->calls->set_access(runtime, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE),
                                      form == POINTER_NULL ? NULL : descriptors, form <= POINTER_GIVEN ? count : 0);
}

static int export_handle(struct runtime *runtime, struct call *call) {
    int descriptor = -1;
    int status =
        runtime->calls->export_handle(runtime, call->null_output ? NULL : &descriptor, call_value(call, ARG_HANDLE),
                                      (int)call_value(call, ARG_HANDLE_TYPE), call_value(call, ARG_FLAGS));
    call->result = (uint64_t)(int64_t)descriptor;
    return status;
}

static int handle_properties(struct runtime *runtime, struct call *call) {
    struct runtime_allocation found = {0};
    int status =
        runtime->calls->handle_properties(runtime, call->null_output ? NULL : &found, call_value(call, ARG_HANDLE));
    call->result = (uint64_t)found.type;
    call->fields[0] = (uint64_t)found.location;
    call->fields[1] = (uint64_t)found.device;
    return status;
}

int perform_vmm(struct runtime *runtime, struct call *call) {
    const struct runtime_calls *calls = runtime->calls;
    uint64_t *out = call->null_output ? NULL : &call->result;
    uint64_t address = call_value(call, ARG_ADDR);
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t handle = call_value(call, ARG_HANDLE);
    uint64_t flags = call_value(call, ARG_FLAGS);
    uint64_t form = call_value(call, ARG_DESC);
    int descriptor = call_object(call, ARG_FD) ? (int)call_value(call, ARG_FD) : -1;
    struct runtime_access whose = {(int)call_value(call, ARG_DEVICE), .location = (int)call_value(call, ARG_LOCATION)};
    struct runtime_allocation wanted = {(int)call_value(call, ARG_TYPE), whose.location, whose.device,
                                        (unsigned)call_value(call, ARG_SHAREABLE)};
    const struct runtime_allocation *properties = call_value(call, ARG_PROP) ? &wanted : NULL;
    /* clang-format off */
    switch (call->op) {
    case OP_GRANULARITY:       return calls->granularity(runtime, out, properties, (int)call_value(call, ARG_OPTION));
    case OP_RESERVE:           return calls->reserve(runtime, out, size, call_value(call, ARG_ALIGN), call_value(call, ARG_HINT), flags);
    case OP_ADDRESS_FREE:      return calls->address_free(runtime, address, size);
    case OP_MAP:               return calls->map(runtime, address, size, call_value(call, ARG_OFFSET), handle, flags);
    case OP_MAP_ARRAY:         return calls->map_array(runtime, form != POINTER_NULL, form <= POINTER_GIVEN, call_value(call, ARG_STREAM));
    case OP_UNMAP:             return calls->unmap(runtime, address, size);
    case OP_SET_ACCESS:        return set_access(runtime, call);
    case OP_GET_ACCESS:        return calls->get_access(runtime, out, address, form ? &whose : NULL);
    case OP_CREATE:            return calls->create(runtime, out, size, properties, flags);
    case OP_RELEASE:           return calls->release(runtime, handle);
    case OP_RETAIN:            return calls->retain(runtime, out, address);
    case OP_HANDLE_PROPERTIES: return handle_properties(runtime, call);
    case OP_EXPORT:            return export_handle(runtime, call);
    case OP_IMPORT:            return calls->import_handle(runtime, out, descriptor, (int)call_value(call, ARG_HANDLE_TYPE));
    case OP_CLOSE:             return close(descriptor) == 0 ? RUNTIME_OK : RUNTIME_INVALID_VALUE;
    default:                   worker_exit(EXIT_REASON_ERROR, "operation %d is not a VMM call", call->op);
    }
    /* clang-format on */
}
