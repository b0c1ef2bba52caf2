/* Registering pageable memory, which pins it for copies. The host still fills and checks it. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

enum { EREGISTERED = 712, EUNREGISTERED = 713 };

RULE(REGISTER_OK) = {"register.ok", "a whole pageable allocation", OK(TESTS), OK(CUDA)};
RULE(REGISTER_NULL) = {"register.null", "a null address or a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(REGISTER_TWICE) = {"register.twice", "memory that is registered already", ANY, FAIL(CUDA, EREGISTERED)};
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

/* The pageable allocation that the address is the start of. Any other address is in the worker's own heap, or in
 * memory that the model can't follow a registration of, so the call is skipped. */
static const struct object *locate_pageable(const struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    if (!memory || offset || memory->kind != OBJECT_PAGEABLE_MEMORY) {
        call->skip = SKIP_OCCUPIED;
        return NULL;
    }
    model_require_idle(model, call, memory->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    return memory;
}

static void judge_register(struct model *model, struct call *call) {
    if (!call_value(call, ARG_ADDR) || !call_value(call, ARG_SIZE)) {
        call->rule = RULE_REGISTER_NULL;
        return;
    }
    const struct object *memory = locate_pageable(model, call);
    if (!memory || call_value(call, ARG_SIZE) != memory->size)
        call->skip = SKIP_OCCUPIED;
    else if (call_value(call, ARG_REGISTER_FLAGS) > 3)
        call->rule = RULE_BAD_FLAGS;
    else
        call->rule = memory->registered ? RULE_REGISTER_TWICE : RULE_REGISTER_OK;
}

static void judge_unregister(struct model *model, struct call *call) {
    const struct object *memory = call_value(call, ARG_ADDR) ? locate_pageable(model, call) : NULL;
    call->rule = !memory ? RULE_UNREGISTER_NULL : memory->registered ? RULE_UNREGISTER_OK : RULE_UNREGISTER_UNKNOWN;
}

static void finish_either(struct model *model, struct call *call) {
    (void)model;
    call_object(call, ARG_ADDR)->registered = call->op == OP_HOST_REGISTER;
}

static bool unregister(struct object *memory, struct call *call) {
    if (memory->registered)
        call_set_object(call, ARG_ADDR, memory);
    return memory->registered;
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
    .changes = ARG_ADDR,
    HIP("hipHostRegister($addr, $size, $flags)"),
    CUDA("cuMemHostRegister_v2((void *)$addr, $size, $flags)"),
    MOVES({1, RULE_REGISTER_OK, .script = REGISTERED("", ROUND_TRIP)},
          {1, RULE_REGISTER_OK, .script = REGISTERED(" flags=portable+mapped", ROUND_TRIP)},
          {0, RULE_REGISTER_NULL, .script = "host_register addr=null size=#;"},
          {0, RULE_REGISTER_NULL, .script = ON_PAGEABLE("host_register addr=$m size=0;")}),
    .judge = judge_register, .finish = finish_either,
};

OPERATION(HOST_UNREGISTER) = {
    "host_unregister", FAMILY_ALLOCATION, {ARG_ADDR},
    .changes = ARG_ADDR,
    HIP("hipHostUnregister($addr)"),
    CUDA("cuMemHostUnregister((void *)$addr)"),
    MOVES({0, RULE_UNREGISTER_NULL, .script = "host_unregister addr=null;"},
          {0, RULE_UNREGISTER_UNKNOWN, .script = REGISTERED("", "host_unregister addr=$m;")}),
    .judge = judge_unregister, .finish = finish_either, .take_apart = unregister,
};
