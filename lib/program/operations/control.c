/* Loops, timing, and what joins sections. */
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

static void judge_send(struct model *model, struct call *call) {
    (void)model;
    if (!call_object(call, ARG_FD) || !call_object(call, ARG_FD)->live)
        call->skip = SKIP_UNBOUND;
}

static void begin_send(struct model *model, struct call *call) {
    shared_table_share(model, call_object(call, ARG_FD)->storage);
}

static void finish_receive(struct model *model, struct call *call) {
    struct object *descriptor = model_make(model, call, call->received.size);
    descriptor->device = call->received.device;
    descriptor->cargo = call->received.cargo;
    descriptor->exporter = call->received.exporter;
    descriptor->storage = shared_table_receive(model, call->received);
}

static void begin_kill(struct model *model, struct call *call) {
    (void)call;
    model->is_doomed = true;
}

static void finish_allow_oom(struct model *model, struct call *call) {
    (void)call;
    model->allows_oom = true;
}

/* clang-format off */

OPERATION(REPEAT) = {"repeat", FAMILY_CONTROL, {ARG_TIMES}, .bare_argument = true};
OPERATION(END) = {"end", FAMILY_CONTROL};
OPERATION(BARRIER) = {"barrier", FAMILY_CONTROL};
OPERATION(DELAY) = {"delay", FAMILY_CONTROL, {ARG_TIME}, .bare_argument = true};
OPERATION(KILL) = {"kill", FAMILY_CONTROL, {ARG_AFTER}, .bare_argument = true, .begin = begin_kill};
OPERATION(CLEAN_UP) = {"clean_up", FAMILY_CONTROL};
OPERATION(ALLOW_OOM) = {"allow_oom", FAMILY_CONTROL, .finish = finish_allow_oom};
OPERATION(SEND) = {"send", FAMILY_CONTROL, {ARG_FD, ARG_TO}, .judge = judge_send, .begin = begin_send};
OPERATION(RECEIVE) = {
    "receive", FAMILY_CONTROL, {ARG_FROM},
    .result = TYPE_DESCRIPTOR, .makes = OBJECT_DESCRIPTOR,
    .finish = finish_receive,
};
