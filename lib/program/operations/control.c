/* Loops, timing, and what joins sections. */
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"
#include "lib/program/schedule.h"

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

/* A schedule. */
#define OPTIONAL_HEX TYPE_NUMBER, .optional = true, .narrow = true, .is_hexadecimal = true
PARAMETER(TURN) = {"number", TYPE_NUMBER, .narrow = true};
PARAMETER(UNTIL) = {"until", TYPE_NUMBER, .narrow = true};
PARAMETER(WHOSE) = {"thread", TYPE_NUMBER, .optional = true, .narrow = true,
                    KEYWORDS({"own", STALL_OF_PROGRAM}, {"runtime", STALL_OF_RUNTIME})};
PARAMETER(IN_ROCR) = {"rocr", OPTIONAL_HEX, .list = true};
PARAMETER(IN_HIP) = {"hip", OPTIONAL_HEX, .list = true};
PARAMETER(VISIT) = {"visit", TYPE_NUMBER, .optional = true, .narrow = true, .fallback = 1};
PARAMETER(HELD_BY) = {"by", TYPE_NUMBER, .optional = true, .narrow = true,
                      KEYWORDS({"hook", STALL_AT_CALL}, {"breakpoint", STALL_AT_INSTRUCTION})};
PARAMETER(RACE) = {"race", OPTIONAL_HEX};
PARAMETER(BUILD) = {"build", OPTIONAL_HEX};

OPERATION(TURN) = {"turn", FAMILY_CONTROL, {ARG_TURN}, .bare_argument = true};
OPERATION(STALL) = {
    "stall", FAMILY_CONTROL,
    {ARG_UNTIL, ARG_WHOSE, ARG_IN_ROCR, ARG_IN_HIP, ARG_VISIT, ARG_HELD_BY, ARG_RACE, ARG_BUILD},
};
OPERATION(RUN_DEVICE) = {"run_device", FAMILY_CONTROL};
