/* Registering pageable memory, which pins it for copies. The host still fills and checks it. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

enum { EREGISTERED = 712, EUNREGISTERED = 713 };

RULE(REGISTER_OK) = {"register.ok", "a whole pageable allocation", OK(TESTS), OK(CUDA)};
RULE(REGISTER_PART) = {"register.part", "a part of a pageable allocation", OK(TESTS), OK(CUDA), .distinct = true};
RULE(REGISTER_NULL) = {"register.null", "a null address or a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(REGISTER_TWICE) = {"register.twice", "memory that is registered already", FAIL(CUDA, EREGISTERED),
                        FAIL(CUDA, EREGISTERED)};
RULE(DEVICE_POINTER_OK) = {"device-pointer.ok", "the start of registered memory that is mapped", OK(TESTS), OK(CUDA),
                           .distinct = true};
RULE(DEVICE_POINTER_UNKNOWN) = {"device-pointer.unknown", "pageable memory that isn't registered", FAIL(TESTS, EINV),
                                FAIL(CUDA, 0)};
RULE(UNREGISTER_OK) = {"unregister.ok", "memory that is registered", OK(TESTS), OK(CUDA)};
RULE(UNREGISTER_NULL) = {"unregister.null", "a null address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(UNREGISTER_UNKNOWN) = {"unregister.unknown", "pageable memory that isn't registered", FAIL(TESTS, EUNREGISTERED),
                            FAIL(TESTS, EUNREGISTERED)};

PARAMETER(REGISTER_FLAGS) = {"flags",
                             TYPE_NUMBER,
                             .optional = true,
                             .narrow = true,
                             .is_flags = true,
                             KEYWORDS({"default", 0, {"hipHostRegisterDefault"}},
                                      {"portable", 1, {"hipHostRegisterPortable", "CU_MEMHOSTREGISTER_PORTABLE"}},
                                      {"mapped", 2, {"hipHostRegisterMapped", "CU_MEMHOSTREGISTER_DEVICEMAP"}})};

/* The pageable allocation that the address is in. Any other address is in the worker's own heap, or in memory that the
 * model can't follow a registration of, so the call is skipped. */
static const struct object *locate_pageable(const struct model *model, struct call *call, uint64_t *offset) {
    const struct object *memory = model_locate(call, ARG_ADDR, offset);
    if (!memory || memory->kind != OBJECT_PAGEABLE_MEMORY) {
        call->skip = SKIP_OCCUPIED;
        return NULL;
    }
    if (operation_get(call->op)->changes)
        model_require_idle(model, call, memory->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    return memory;
}

/* The model follows one registered range in an allocation. */
static void judge_register(struct model *model, struct call *call) {
    uint64_t offset, size = call_value(call, ARG_SIZE);
    if (!call_value(call, ARG_ADDR) || !size) {
        call->rule = RULE_REGISTER_NULL;
        return;
    }
    const struct object *memory = locate_pageable(model, call, &offset);
    bool fits = memory && size <= memory->size - offset;
    bool overlaps =
        fits && offset < memory->registered.start + memory->registered.size && memory->registered.start < offset + size;
    if (!fits || (memory->registered.size && !overlaps))
        call->skip = SKIP_OCCUPIED;
    else if (call_value(call, ARG_REGISTER_FLAGS) > 3)
        call->rule = RULE_BAD_FLAGS;
    else if (overlaps)
        call->rule = RULE_REGISTER_TWICE;
    else
        call->rule = size == memory->size ? RULE_REGISTER_OK : RULE_REGISTER_PART;
}

/* For a call that takes the start of the registered range. Returns whether there is one. */
static bool locate_registered(const struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = locate_pageable(model, call, &offset);
    if (memory && offset != memory->registered.start)
        call->skip = SKIP_OCCUPIED;
    return memory && memory->registered.size;
}

static void judge_unregister(struct model *model, struct call *call) {
    if (!call_value(call, ARG_ADDR))
        call->rule = RULE_UNREGISTER_NULL;
    else
        call->rule = locate_registered(model, call) ? RULE_UNREGISTER_OK : RULE_UNREGISTER_UNKNOWN;
}

static void finish_either(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    model_end_dependents(model, memory);
    memory->registered.size = call_value(call, ARG_SIZE);
    memory->registered.start = memory->registered.size ? call_value(call, ARG_ADDR) - memory->value : 0;
}

static bool unregister(struct object *memory, struct call *call) {
    if (!memory->registered.size)
        return false;
    call_set_object(call, ARG_ADDR, memory);
    call->arguments[ARG_ADDR].value += memory->registered.start;
    return true;
}

static void judge_device_pointer(struct model *model, struct call *call) {
    bool is_registered = locate_registered(model, call);
    if (!call->null_output)
        call->rule = is_registered ? RULE_DEVICE_POINTER_OK : RULE_DEVICE_POINTER_UNKNOWN;
}

static void finish_device_pointer(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    struct object *view = model_make_dependent(model, call, memory, memory->registered.size);
    view->storage = storage_link(memory->storage);
    view->device = call->device;
}

/* clang-format off */

#define ON_PAGEABLE(calls) "$m = pageable_alloc size=#;" calls "pageable_free addr=$m;"
#define REGISTERED(flags, calls) \
    ON_PAGEABLE("host_register addr=$m size=#" flags ";" calls "host_unregister addr=$m;")
#define ROUND_TRIP \
    "$d = malloc size=#;fill addr=$m size=# seed=!;copy_async dst=$d src=$m size=#~;check addr=$d size=#~;" \
    "fill addr=$d size=# seed=!~;stream_sync~;copy_async dst=$m src=$d size=#~;stream_sync~;check addr=$m size=#;" \
    "free addr=$d;"

OPERATION(HOST_REGISTER) = {
    "host_register", FAMILY_ALLOCATION, {ARG_ADDR, ARG_SIZE, ARG_REGISTER_FLAGS},
    .changes = ARG_ADDR, .registers = true,
    HIP("hipHostRegister($addr, $size, $flags)"),
    CUDA("cuMemHostRegister_v2((void *)$addr, $size, $flags)"),
    MOVES({1, RULE_REGISTER_OK, .script = REGISTERED("", ROUND_TRIP)},
          {1, RULE_REGISTER_OK, .script = REGISTERED(" flags=portable+mapped", ROUND_TRIP)},
          {1, RULE_REGISTER_PART, .script = "$m = pageable_alloc size=#+8200;fill addr=$m size=#+8200 seed=!;"
           "host_register addr=$m+4099 size=#;$d = malloc size=#;fill addr=$d size=# seed=!~;stream_sync~;"
           "copy_async dst=$m+4099 src=$d size=#~;stream_sync~;{host_unregister addr=$m+4099;|check addr=$m size=#+8200;}"
           "free addr=$d;pageable_free addr=$m;"},
          {0, RULE_REGISTER_TWICE, .script = REGISTERED("", "host_register addr=$m size=<#|1>;")},
          {0, RULE_REGISTER_NULL, .script = "host_register addr=null size=#;"},
          {0, RULE_REGISTER_NULL, .script = ON_PAGEABLE("host_register addr=$m size=0;")}),
    .judge = judge_register, .finish = finish_either,
};

OPERATION(HOST_UNREGISTER) = {
    "host_unregister", FAMILY_ALLOCATION, {ARG_ADDR},
    .changes = ARG_ADDR, .registers = true,
    HIP("hipHostUnregister($addr)"),
    CUDA("cuMemHostUnregister((void *)$addr)"),
    MOVES({0, RULE_UNREGISTER_NULL, .script = "host_unregister addr=null;"},
          {0, RULE_UNREGISTER_UNKNOWN, .script = REGISTERED("", "host_unregister addr=$m;")}),
    .judge = judge_unregister, .finish = finish_either, .take_apart = unregister,
};

OPERATION(HOST_DEVICE_POINTER) = {
    "host_device_pointer", FAMILY_ALLOCATION, {ARG_ADDR}, FEATURE_RECENT,
    .result = TYPE_ADDRESS, .makes = OBJECT_REGISTERED_MEMORY, .safety = SAFE_IN_CAPTURE,
    HIP("hipHostGetDevicePointer((void **)&@out, $addr, 0)"),
    CUDA("cuMemHostGetDevicePointer_v2(&@out, (void *)$addr, 0)"),
    MOVES({1, RULE_DEVICE_POINTER_OK, .script = REGISTERED(" flags=mapped", "$v = host_device_pointer addr=$m;"
           "fill addr=$m size=# seed=!;check addr=$v size=#~;<fill addr=$v size=# seed=!|memset_async addr=$v size=# value=7>~;"
           "stream_sync~;check addr=$m size=#;")},
          {0, RULE_DEVICE_POINTER_UNKNOWN, .script = ON_PAGEABLE("host_device_pointer addr=$m;")}),
    .judge = judge_device_pointer, .finish = finish_device_pointer,
};
