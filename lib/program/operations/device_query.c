/* A device's names and settings, the names of errors, and looking a function up. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(DEVICE_ASK) = {"device.query", "a device that exists", OK(TESTS), OK(CUDA), .distinct = true};
RULE(DEVICE_SETTING) = {"device.setting", "a value that every device takes", OK(TESTS), OK(CUDA), .distinct = true};
RULE(DEVICE_BLOCKING) = {"device.blocking-waits", "the flag that makes waits sleep", OK(TESTS), OK(CUDA),
                         .distinct = true};
RULE(LOOK_UP) = {"runtime.look-up", "a name or a status that every release has", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(STATUS) = {"status", TYPE_NUMBER, .optional = true, .narrow = true,
                     KEYWORDS({"success", 0, {"hipSuccess", "CUDA_SUCCESS"}},
                              {"invalid_value", 1, {"hipErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"}},
                              {"out_of_memory", 2, {"hipErrorOutOfMemory", "CUDA_ERROR_OUT_OF_MEMORY"}},
                              {"not_ready", 600, {"hipErrorNotReady", "CUDA_ERROR_NOT_READY"}},
                              {"illegal_address", 700, {"hipErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"}})};
PARAMETER(LIMIT) = {"limit", TYPE_NUMBER, .optional = true, .narrow = true,
                    KEYWORDS({"stack", 0, {"hipLimitStackSize", "CU_LIMIT_STACK_SIZE"}},
                             {"heap", 2, {"hipLimitMallocHeapSize", "CU_LIMIT_MALLOC_HEAP_SIZE"}})};
PARAMETER(SCHEDULE) = {"schedule", TYPE_NUMBER, .narrow = true, .is_flags = true,
                       KEYWORDS({"spin", 1, {"hipDeviceScheduleSpin"}}, {"yield", 2, {"hipDeviceScheduleYield"}},
                                {"blocking", 4, {"hipDeviceScheduleBlockingSync"}})};

static void judge_ask(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_DEVICE_ASK) && operation_takes(call->op, ARG_PEER) &&
        call_value(call, ARG_PEER) == call_value(call, ARG_DEVICE))
        call->rule = RULE_BAD_FLAGS;
}

static void expect_device(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the device", IS_EQUAL, call_value(call, ARG_DEVICE)});
}

static void expect_some_device(const struct model *model, struct call *call) {
    call_expect(
        call, (struct expectation){"the device", IS_AT_MOST, (uint64_t)model->target.devices - 1, .needs_model = true});
}

static void expect_something(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the answer", IS_AT_LEAST, 1,
                                           operation_get(call->op)->fields[0].name != NULL, .needs_model = true});
}

static void expect_peer_access(const struct model *model, struct call *call) {
    call_expect(call, (struct expectation){"the answer", IS_EQUAL,
                                           model_can_reach(model, (int)call_value(call, ARG_DEVICE),
                                                           (int32_t)call_value(call, ARG_PEER)),
                                           .needs_model = true});
}

static void judge_look_up(struct model *model, struct call *call) {
    const struct keyword *word = parameter_get(ARG_STATUS)->keywords;
    while (word->name && (uint64_t)word->value != call_value(call, ARG_STATUS))
        word++;
    if (model_judge_as(model, call, RULE_LOOK_UP) && !word->name)
        call->rule = RULE_BAD_FLAGS;
}

/* The device, and which of its settings it is. */
static uint64_t key_of(const struct call *call) {
    return (uint64_t)call->device << 8 | (operation_takes(call->op, ARG_LIMIT) ? 1 + call_value(call, ARG_LIMIT) : 0);
}

/* A larger limit takes memory for each work-item that the device can run. */
static void judge_setting(struct model *model, struct call *call) {
    uint64_t limit = call_value(call, ARG_LIMIT), size = call_value(call, ARG_SIZE),
             schedule = call_value(call, ARG_SCHEDULE);
    bool is_usual = limit ? size >= 1 << 20 && size <= 8 << 20 : size >= 256 && size <= 2048 && size % 16 == 0;
    model_judge_as(model, call, schedule == 4 ? RULE_DEVICE_BLOCKING : RULE_DEVICE_SETTING);
    if ((limit && limit != 2) || (operation_takes(call->op, ARG_SIZE) && !is_usual) ||
        (operation_takes(call->op, ARG_SCHEDULE) && schedule != 1 && schedule != 2 && schedule != 4))
        call->skip = SKIP_OCCUPIED;
}

static void finish_setting(struct model *model, struct call *call) {
    settings_put(&model->settings, key_of(call), call_value(call, ARG_SIZE) ?: call_value(call, ARG_SCHEDULE));
}

static void expect_setting(const struct model *model, struct call *call) {
    model_expect_setting(model, call, &model->settings, key_of(call));
}

/* clang-format off */
#define ASKS FAMILY_DEVICE, {ARG_DEVICE}, FEATURE_RECENT, .safety = SAFE_IN_CAPTURE, .judge = judge_ask, \
    MOVES({1, RULE_DEVICE_ASK})
#define ROOM "make_room(&@some_room, 32) ?: "

OPERATION(DEVICE_GET) = {
    "device_get", ASKS, .result = TYPE_NUMBER, .expect = expect_device,
    HIP("hipDeviceGet(&@out, $device)"), CUDA("cuDeviceGet(&@out, $device)"),
};

OPERATION(DEVICE_NAME) = {
    "device_name", ASKS,
    HIP_FORMS({ROOM "hipDeviceGetName((char *)@some_room, 256, $device)"}, {ROOM "hipDeviceGetUuid((hipUUID *)@some_room, $device)"},
              READ("hipDeviceGetName(_, _, $device)")),
    CUDA(ROOM "cuDeviceGetName((char *)@some_room, 256, $device)"),
};

/* From the device to its address on the bus, and back. */
OPERATION(DEVICE_BY_BUS) = {
    "device_by_bus", ASKS, .result = TYPE_NUMBER, .expect = expect_device,
    HIP_FORMS({ROOM "hipDeviceGetPCIBusId((char *)@some_room, 32, $device) ?: hipDeviceGetByPCIBusId(&@out, (char *)@some_room)"},
              READ("hipDeviceGetPCIBusId(_, _, $device)")),
    CUDA(ROOM "cuDeviceGetPCIBusId((char *)@some_room, 32, $device) ?: cuDeviceGetByPCIBusId(&@out, (char *)@some_room)"),
};

OPERATION(DEVICE_CHOOSE) = {
    "device_choose", ASKS, .result = TYPE_NUMBER, .expect = expect_some_device,
    HIP("hipGetDevicePropertiesR0600(&@wanted_device, $device) ?: hipChooseDeviceR0600(&@out, &@wanted_device)"),
};

OPERATION(DEVICE_CAPABILITY) = {
    "device_capability", ASKS, .result = TYPE_PROPERTIES, .fields = {{"major", .is_int = true}, {"minor", .is_int = true}},
    HIP("hipDeviceComputeCapability(&@major, &@minor, $device)"),
    .expect = expect_something,
};

OPERATION(DEVICE_MEMORY) = {
    "device_memory", ASKS, .result = TYPE_NUMBER, .result_types = {"size_t", "size_t"}, .expect = expect_something,
    HIP("hipDeviceTotalMem(&@out, $device)"), CUDA("cuDeviceTotalMem_v2(&@out, $device)"),
};

OPERATION(CONTEXT_STATE) = {
    "context_state", ASKS, .result = TYPE_NUMBER,
    HIP("hipDevicePrimaryCtxGetState($device, &@state_flags, &@out)"), CUDA("cuDevicePrimaryCtxGetState($device, &@state_flags, &@out)"),
};

#define ASKS_PEER FAMILY_DEVICE, {ARG_PEER, ARG_DEVICE}, FEATURE_RECENT | FEATURE_DEVICES, .judge = judge_ask

OPERATION(PEER_ATTRIBUTE) = {
    "peer_attribute", ASKS_PEER, .result = TYPE_NUMBER, .expect = expect_peer_access,
    HIP("hipDeviceGetP2PAttribute(&@out, hipDevP2PAttrAccessSupported, $device, $peer)"),
    CUDA("cuDeviceGetP2PAttribute(&@out, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, $device, $peer)"),
    MOVES({1, RULE_DEVICE_ASK, .script = "peer_attribute <device=0 peer=1|device=1 peer=0>;"}),
};

#define LOOKS_UP(...) FAMILY_DEVICE, {__VA_ARGS__}, FEATURE_RECENT, .result = TYPE_NUMBER, .safety = SAFE_IN_CAPTURE, \
    .judge = judge_look_up, .expect = expect_something

OPERATION(ERROR_NAME) = {
    "error_name", LOOKS_UP(ARG_STATUS), .result_types = {"const char *", "const char *"},
    HIP_FORMS({"@out = hipGetErrorName($status)"}, {"@out = hipGetErrorString($status)"},
              {"hipDrvGetErrorName($status, &@out)"}, {"hipDrvGetErrorString($status, &@out)"}),
    CUDA("cuGetErrorName($status, &@out)"),
    MOVES({2, RULE_LOOK_UP, .script = "error_name status=<success|invalid_value|out_of_memory|not_ready|illegal_address>;"}),
};

OPERATION(FIND_FUNCTION) = {
    "find_function", LOOKS_UP(ARG_NONE), .result_types = {"void *", "void *"},
    HIP_FORMS({"hipGetProcAddress(\"hipMalloc\", &@out, 600, 0, NULL)"}, {"hipGetDriverEntryPoint(\"hipMalloc\", &@out, 0, NULL)"},
              READ("hipGetProcAddress(_, &@out, _, _, _)"), READ("hipGetDriverEntryPoint(_, &@out, _, _)")),
    CUDA("cuGetProcAddress_v2(\"cuMemAlloc\", &@out, 12000, 0, NULL)"),
    MOVES({1, RULE_LOOK_UP}),
};

/* CUDA has no forms here, since its limits can be set only before the first kernel. */
OPERATION(LIMIT_SET) = {
    "limit_set", FAMILY_DEVICE, {ARG_SIZE, ARG_LIMIT}, FEATURE_RECENT,
    HIP("hipDeviceSetLimit($limit, $size)"),
    MOVES({1, RULE_DEVICE_SETTING, .script = "<limit_set size=<256|1024|2048>;limit_get;|limit_set limit=heap size=<1MiB|8MiB>;limit_get limit=heap;>"}),
    .judge = judge_setting, .finish = finish_setting,
};

OPERATION(LIMIT_GET) = {
    "limit_get", FAMILY_DEVICE, {ARG_LIMIT}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"size_t", "size_t"},
    HIP("hipDeviceGetLimit(&@out, $limit)"), CUDA("cuCtxGetLimit(&@out, $limit)"),
    .judge = judge_setting, .expect = expect_setting,
};

OPERATION(SCHEDULE_SET) = {
    "schedule_set", FAMILY_DEVICE, {ARG_SCHEDULE}, FEATURE_RECENT,
    HIP("hipSetDeviceFlags($schedule)"),
    MOVES({1, RULE_DEVICE_SETTING, .script = "schedule_set schedule=<spin|yield|blocking>;schedule_get;spin time=20us~;"
           "<host_function~;|>stream_sync~;schedule_set schedule=spin;"}),
    .judge = judge_setting, .finish = finish_setting,
};

OPERATION(SCHEDULE_GET) = {
    "schedule_get", FAMILY_DEVICE, {ARG_NONE}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP("hipGetDeviceFlags(&@out)"), CUDA("cuCtxGetFlags(&@out)"),
    .judge = judge_setting, .expect = expect_setting,
};

/* HIP's header says that AMD's devices ignore these two settings. */
OPERATION(CACHE_HINT) = {
    "cache_hint", FAMILY_DEVICE, {ARG_NONE}, FEATURE_RECENT,
    HIP_FORMS({"hipDeviceGetCacheConfig(&@cache_config) ?: hipDeviceSetCacheConfig(@cache_config)"},
              {"hipDeviceGetSharedMemConfig(&@bank_config) ?: hipDeviceSetSharedMemConfig(@bank_config)"},
              READ("hipDeviceGetCacheConfig(_)"), READ("hipDeviceGetSharedMemConfig(_)")),
    MOVES({1, RULE_DEVICE_SETTING}),
    .judge = judge_setting,
};
