/* Loops, timing, and what joins sections. */
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

static void judge_send(struct model *model, struct call *call) {
    (void)model;
    if (!call_object(call, ARG_FD) || !call_object(call, ARG_FD)->live)
        call->skip = SKIP_UNBOUND;
}

static void begin_send(struct model *model, struct call *call) {
    shared_table_share(model, call_object(call, ARG_FD)->storage);
}

static void finish_receive(struct model *model, struct call *call) {
    struct object *descriptor = model_make(model, call, OBJECT_DESCRIPTOR, call->received.size);
    descriptor->device = call->received.device;
    descriptor->storage = shared_table_receive(model, call->received);
}

static void finish_allow_oom(struct model *model, struct call *call) {
    (void)call;
    model->allows_oom = true;
}

const struct operation control_operations[OP_COUNT] = {
    [OP_REPEAT] = {"repeat", FAMILY_CONTROL, TYPE_NONE, {ARG_TIMES}, .bare_argument = true},
    [OP_END] = {"end", FAMILY_CONTROL},
    [OP_BARRIER] = {"barrier", FAMILY_CONTROL},
    [OP_DELAY] = {"delay", FAMILY_CONTROL, TYPE_NONE, {ARG_TIME}, .bare_argument = true},
    [OP_KILL] = {"kill", FAMILY_CONTROL, TYPE_NONE, {ARG_AFTER}, .bare_argument = true},
    [OP_CLEAN_UP] = {"clean_up", FAMILY_CONTROL},
    [OP_ALLOW_OOM] = {"allow_oom", FAMILY_CONTROL, .finish = finish_allow_oom},
    [OP_SEND] = {"send",
                 FAMILY_CONTROL,
                 TYPE_NONE,
                 {ARG_FD, ARG_TO},
                 FEATURE_SHARING,
                 .judge = judge_send,
                 .begin = begin_send},
    [OP_RECEIVE] = {"receive", FAMILY_CONTROL, TYPE_DESCRIPTOR, {ARG_FROM}, FEATURE_SHARING, .finish = finish_receive},
};
