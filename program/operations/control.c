/* Loops, timing, and what joins sections. */
#include "program/model/toolkit.h"
#include "program/operations/tables.h"

static void judge_send(struct model *model, struct call *call) {
    (void)model;
    if (!call_object(call, ARG_FD) || !call_object(call, ARG_FD)->live)
        call->skip = SKIP_UNBOUND;
}

/* From here on the other process may write, and a check in flight may see it. */
static void begin_send(struct model *model, struct call *call) {
    struct storage *storage = call_object(call, ARG_FD)->storage;
    storage->shared = true;
    ARRAY_EACH (touch, storage->touches)
        model->epoch += !touch->write && !touch_is_before(touch, &model->order.finished);
}

static void finish_receive(struct model *model, struct call *call) {
    struct object *descriptor = model_make(model, call, OBJECT_DESCRIPTOR, call->received_size);
    descriptor->device = call->received_device;
    descriptor->storage = storage_new(descriptor->size);
    descriptor->storage->shared = true;
}

const struct operation control_operations[OP_COUNT] = {
    [OP_REPEAT] = {"repeat", FAMILY_CONTROL, TYPE_NONE, {ARG_TIMES}, .bare_argument = true},
    [OP_END] = {"end", FAMILY_CONTROL},
    [OP_BARRIER] = {"barrier", FAMILY_CONTROL},
    [OP_DELAY] = {"delay", FAMILY_CONTROL, TYPE_NONE, {ARG_TIME}, .bare_argument = true},
    [OP_KILL] = {"kill", FAMILY_CONTROL, TYPE_NONE, {ARG_AFTER}, .bare_argument = true},
    [OP_SEND] = {"send",
                 FAMILY_CONTROL,
                 TYPE_NONE,
                 {ARG_FD, ARG_TO},
                 FEATURE_SHARING,
                 .judge = judge_send,
                 .begin = begin_send},
    [OP_RECEIVE] = {"receive", FAMILY_CONTROL, TYPE_DESCRIPTOR, {ARG_FROM}, FEATURE_SHARING, .finish = finish_receive},
};
