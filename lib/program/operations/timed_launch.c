/* A launch that records two events around its kernel, as ROCm's libraries make to time it. CUDA has no counterpart. */
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/transfer_forms.h"

RULE(TRANSFER_TIMED) = {"transfer.timed", "two timed events to record around the kernel", OK(TESTS), OK(CUDA),
                        .distinct = true};

static bool can_time(const struct call *call, enum parameter_id parameter) {
    const struct object *event = call_object(call, parameter);
    return !(event->flags & (EVENT_UNTIMED | EVENT_INTERPROCESS)) && event->device == call->device;
}

/* A row can name only one object that its call changes, so another thread's use of the first event would go unseen. */
static void judge_timed(struct model *model, struct call *call) {
    operation_get(OP_TRANSFER)->judge(model, call);
    if (!model_finds_valid(model, call))
        return;
    call->rule = RULE_TRANSFER_TIMED;
    if (!can_time(call, ARG_START) || !can_time(call, ARG_EVENT) ||
        call_object(call, ARG_START) == call_object(call, ARG_EVENT) || model->threads > 1)
        call->skip = SKIP_OCCUPIED;
}

static void record(struct object *event, const struct call *call) {
    event->pending = event->used = true;
    event->is_of_graph = false;
    event->on_legacy_stream = call_value(call, ARG_STREAM) == STREAM_LEGACY;
    event->recorded_on = call->stream;
    event->capture = event->recorded->width = 0;
}

/* Nothing says what the first event follows. */
static void finish_timed(struct model *model, struct call *call) {
    struct object *stop = call_object(call, ARG_EVENT);
    work_finish(model, call);
    record(call_object(call, ARG_START), call);
    record(stop, call);
    clock_join(stop->recorded, &call->clock);
    clock_advance(stop->recorded, call->stream->index, call->tick);
}

/* clang-format off */

OPERATION(TRANSFER_TIMED) = {
    "transfer_timed", FAMILY_KERNEL, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_COMPILED, ARG_START, ARG_EVENT, ARG_STREAM}, FEATURE_RECENT,
    .reads = ARG_SRC, .writes = ARG_DST, .changes = ARG_EVENT,
    HIP(WITH_ARGUMENTS "hipExtLaunchKernel($compiled, (dim3){.x = " GROUPS ", .y = 1, .z = 1}, "
        "(dim3){.x = " GROUP_SIZE ", .y = 1, .z = 1}, @transfer_list, 0, $stream, $start, $event, 0)"),
    MOVES({1, RULE_TRANSFER_TIMED, .needs_one_thread = true, .family = FAMILY_MODULE, .script =
           "$b = binary_register;$c = compiled_kernel binary=$b;$d = malloc size=#;$e = malloc size=#;$v = event_create;"
           "$w = event_create< flags=blocking|>;$t = stream_create flags=nonblocking;fill addr=$d size=# seed=!~;"
           "transfer_timed dst=$e src=$d size=# compiled=$c start=$v event=$w~;"
           "<stream_wait stream=$t event=$w;|event_sync event=$w;>check addr=$e size=# stream=$t;stream_sync stream=$t;"
           "{event_sync event=$v;|event_sync event=$w;}event_elapsed start=$v event=$w;stream_sync~;"
           "{event_destroy event=$v;|event_destroy event=$w;|stream_destroy stream=$t;|binary_unregister binary=$b;}free addr=$d;free addr=$e;"}),
    .judge = judge_timed, .begin = work_begin, .finish = finish_timed,
};
