/* Finding, choosing and waiting for devices, and access between them. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(MEM_INFO) = {"meminfo.ok", "valid arguments", OK(HEADER), OK(CUDA), .formerly = {RULE_OK}};
RULE(PEER_OK) = {"peer.ok", "a device that it can reach", OK(HEADER), OK(CUDA), .distinct = true};
RULE(PEER_UNREACHABLE) = {"peer.unreachable", "a device that it can't reach", FAIL(HEADER, 0), FAIL(CUDA, 0)};
RULE(PEER_FLAGS) = {"peer.flags", "flags that aren't zero", FAIL(HEADER, EINV), FAIL(CUDA, EINV)};
RULE(PEER_TWICE) = {"peer.twice", "a peer that is enabled already", FAIL(HEADER, EENABLED), FAIL(CUDA, EENABLED)};
RULE(PEER_NOT_ENABLED) = {"peer.not-enabled", "a peer that isn't enabled", FAIL(HEADER, EDISABLED),
                          FAIL(CUDA, EDISABLED)};

static void expect_count(const struct model *model, struct call *call) {
    call_expect(call, (struct expectation){"the number of devices", IS_AT_LEAST, 1});
    call_expect(call, (struct expectation){"the number of devices", IS_AT_LEAST, (uint64_t)model->target.devices,
                                           .needs_model = true});
}

static void expect_properties(const struct model *model, struct call *call) {
    (void)model;
    call_expect_some_amount(call, 1);
}

static void finish_set_device(struct model *model, struct call *call) {
    (void)model;
    call->device = (int)call_value(call, ARG_DEVICE);
}

static void begin_sync(struct model *model, struct call *call) {
    order_begin_device_sync(&model->order, call->device, &call->clock);
}

/* It has a rule of its own so that programs can do without it: some APUs say that more is free than there is. */
static void judge_mem_info(struct model *model, struct call *call) {
    (void)model;
    if (call->rule == RULE_OK)
        call->rule = RULE_MEM_INFO;
}

static void expect_mem_info(const struct model *model, struct call *call) {
    (void)model;
    call_expect_some_amount(call, 1);
    call_expect_some_amount(call, 2);
    call_expect(call, (struct expectation){"the free memory", IS_AT_MOST, .output = 1, .other_output = 2});
}

static int peer_of(const struct call *call) {
    return (int32_t)call_value(call, ARG_PEER);
}

static void expect_can_access(const struct model *model, struct call *call) {
    int device = (int)call_value(call, ARG_DEVICE);
    if (device != peer_of(call))
        call_expect(call, (struct expectation){"the answer", IS_EQUAL, model_can_reach(model, device, peer_of(call)),
                                               .needs_model = true});
}

static void judge_peer(struct model *model, struct call *call) {
    bool enabling = call->op == OP_PEER_ENABLE;
    if (!model_can_reach(model, call->device, peer_of(call)))
        call->rule = RULE_PEER_UNREACHABLE;
    else if (call_value(call, ARG_FLAGS))
        call->rule = RULE_PEER_FLAGS;
    else if ((model->enabled_peers[call->device] >> peer_of(call) & 1) == enabling)
        call->rule = enabling ? RULE_PEER_TWICE : RULE_PEER_NOT_ENABLED;
    else
        call->rule = RULE_PEER_OK;
    if (call->rule != RULE_PEER_OK || enabling)
        return;
    for (const struct object *memory = model->live[OBJECT_DEVICE_MEMORY]; memory; memory = memory->next)
        ARRAY_EACH (touch, memory->storage->touches)
            if (memory->device == peer_of(call) && !touch->caller && !touch_is_before(touch, &model->order.finished) &&
                model->order.timelines[touch->timeline]->device == call->device)
                call->wait_for_device = call->device;
}

/* Access ends as the call begins, and starts only once it has returned. */
static void begin_disable(struct model *model, struct call *call) {
    model->enabled_peers[call->device] &= ~(UINT64_C(1) << peer_of(call));
}

static void finish_enable(struct model *model, struct call *call) {
    model->enabled_peers[call->device] |= UINT64_C(1) << peer_of(call);
}

static bool restore_peer(const struct model *model, int device, struct call *call) {
    if (model->enabled_peers[device])
        call->arguments[ARG_PEER].value = (uint64_t)__builtin_ctzll(model->enabled_peers[device]);
    return model->enabled_peers[device];
}

/* clang-format off */

OPERATION(DEVICE_COUNT) = {
    "device_count", FAMILY_DEVICE,
    .result = TYPE_NUMBER,
    HIP("hipGetDeviceCount(&@out)"),
    CUDA("cuInit(0) ?: cuDeviceGetCount(&@out)"),
    .expect = expect_count,
};

OPERATION(DEVICE_PROPERTIES) = {
    "device_properties", FAMILY_DEVICE, {ARG_DEVICE},
    .result = TYPE_PROPERTIES, .result_types = {"hipDeviceProp_t"}, .fields = {{"memory", {"totalGlobalMem"}}},
    HIP_FORMS({"hipGetDevicePropertiesR0600(&@out, $device)", .releases.since = 600},
              {"hipGetDeviceProperties(&@out, $device)", .releases.before = 600}),
    CUDA("cuInit(0) ?: cuDeviceGet(&@found_device, $device) ?: cuDeviceTotalMem_v2(&@memory, @found_device)"),
    .expect = expect_properties,
};

OPERATION(SET_DEVICE) = {
    "set_device", FAMILY_DEVICE, {ARG_DEVICE},
    HIP("hipSetDevice($device)"),
    CUDA_FORMS({"use_device($device)", .api = "cuCtxSetCurrent"}),
    .finish = finish_set_device,
};

OPERATION(DEVICE_SYNC) = {
    "device_sync", FAMILY_DEVICE,
    HIP("hipDeviceSynchronize()"),
    CUDA("cuCtxSynchronize()"),
    .begin = begin_sync, .finish = model_finish_wait,
};

OPERATION(MEM_INFO) = {
    "mem_info", FAMILY_DEVICE,
    .result = TYPE_PROPERTIES, .fields = {{"free"}, {"total"}},
    HIP("hipMemGetInfo(&@free, &@total)"),
    CUDA("cuMemGetInfo_v2(&@free, &@total)"),
    .judge = judge_mem_info, .expect = expect_mem_info,
};

OPERATION(CAN_ACCESS_PEER) = {
    "can_access_peer", FAMILY_DEVICE, {ARG_DEVICE, ARG_PEER},
    .result = TYPE_NUMBER,
    HIP("hipDeviceCanAccessPeer(&@out, $device, $peer)"),
    CUDA("cuDeviceCanAccessPeer(&@out, $device, $peer)"),
    .expect = expect_can_access,
};

OPERATION(PEER_ENABLE) = {
    "peer_enable", FAMILY_DEVICE, {ARG_PEER, ARG_FLAGS},
    .sets_peer_access = true,
    HIP("hipDeviceEnablePeerAccess($peer, $flags)"),
    CUDA("primary_context(&@peer_context, $peer) ?: cuCtxEnablePeerAccess(@peer_context, $flags)"),
    .judge = judge_peer, .finish = finish_enable,
};

OPERATION(PEER_DISABLE) = {
    "peer_disable", FAMILY_DEVICE, {ARG_PEER},
    .sets_peer_access = true,
    HIP("hipDeviceDisablePeerAccess($peer)"),
    CUDA("primary_context(&@peer_context, $peer) ?: cuCtxDisablePeerAccess(@peer_context)"),
    .judge = judge_peer, .begin = begin_disable, .restore = restore_peer,
};
