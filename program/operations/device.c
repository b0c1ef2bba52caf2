/* Finding, choosing and waiting for devices. */
#include "program/model/toolkit.h"
#include "program/operations/tables.h"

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

const struct operation device_operations[OP_COUNT] = {
    [OP_DEVICE_COUNT] = {"device_count", FAMILY_DEVICE, TYPE_NUMBER, .finish = finish_count},
    [OP_DEVICE_PROPERTIES] = {"device_properties", FAMILY_DEVICE, TYPE_PROPERTIES, {ARG_DEVICE}, .judge = judge_device},
    [OP_SET_DEVICE] =
        {"set_device", FAMILY_DEVICE, TYPE_NONE, {ARG_DEVICE}, .judge = judge_device, .finish = finish_set_device},
    [OP_DEVICE_SYNC] = {"device_sync", FAMILY_DEVICE, .begin = begin_sync, .finish = model_finish_wait},
};
