/* Finding, choosing and waiting for devices, and access between them. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

#include <inttypes.h>

static void judge_device(struct model *model, struct call *call) {
    if (!model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)))
        call->rule = RULE_BAD_DEVICE;
}

static void finish_count(struct model *model, struct call *call) {
    if (call->result < (uint64_t)model->target.devices)
        call_complain(call, "it counted %" PRIu64 " devices, and there were %d when the run began", call->result,
                      model->target.devices);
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

static void finish_mem_info(struct model *model, struct call *call) {
    (void)model;
    if (call->fields[0] > call->fields[1])
        call_complain(call, "it said that %" PRIu64 " of %" PRIu64 " bytes are free", call->fields[0], call->fields[1]);
}

static int peer_of(const struct call *call) {
    return (int32_t)call_value(call, ARG_PEER);
}

static void judge_can_access(struct model *model, struct call *call) {
    judge_device(model, call);
    if (!model_has_device(model, peer_of(call)))
        call->rule = RULE_BAD_DEVICE;
}

static void finish_can_access(struct model *model, struct call *call) {
    int device = (int)call_value(call, ARG_DEVICE);
    if (device != peer_of(call) && (call->result != 0) != model_can_reach(model, device, peer_of(call)))
        call_complain(call, "it answered %" PRIu64 ", and the opposite when the run began", call->result);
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

const struct operation device_operations[OP_COUNT] = {
    [OP_DEVICE_COUNT] = {"device_count", FAMILY_DEVICE, TYPE_NUMBER, .finish = finish_count},
    [OP_DEVICE_PROPERTIES] = {"device_properties",
                              FAMILY_DEVICE,
                              TYPE_PROPERTIES,
                              {ARG_DEVICE},
                              .fields = {"memory"},
                              .judge = judge_device},
    [OP_SET_DEVICE] =
        {"set_device", FAMILY_DEVICE, TYPE_NONE, {ARG_DEVICE}, .judge = judge_device, .finish = finish_set_device},
    [OP_DEVICE_SYNC] = {"device_sync", FAMILY_DEVICE, .begin = begin_sync, .finish = model_finish_wait},
    [OP_MEM_INFO] = {"mem_info", FAMILY_DEVICE, TYPE_PROPERTIES, .fields = {"free", "total"}, .judge = judge_mem_info,
                     .finish = finish_mem_info},
    [OP_CAN_ACCESS_PEER] = {"can_access_peer",
                            FAMILY_DEVICE,
                            TYPE_NUMBER,
                            {ARG_DEVICE, ARG_PEER},
                            .judge = judge_can_access,
                            .finish = finish_can_access},
    [OP_PEER_ENABLE] =
        {"peer_enable", FAMILY_DEVICE, TYPE_NONE, {ARG_PEER, ARG_FLAGS}, .judge = judge_peer, .finish = finish_enable},
    [OP_PEER_DISABLE] =
        {"peer_disable", FAMILY_DEVICE, TYPE_NONE, {ARG_PEER}, .judge = judge_peer, .begin = begin_disable},
};
