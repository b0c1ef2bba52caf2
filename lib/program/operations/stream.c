/* Streams and events. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

static void judge_stream_create(struct model *model, struct call *call) {
    if (call_value(call, ARG_STREAM_FLAGS) > STREAM_NONBLOCKING)
        call->rule = RULE_BAD_FLAGS;
    if (order_has_room(&model->order))
        return;
    const struct timeline *lingering = order_lingering(&model->order);
    if (lingering)
        call->wait_for_device = lingering->device;
    else
        call->skip = SKIP_LIMIT;
}

static void finish_stream_create(struct model *model, struct call *call) {
    bool blocking = call_value(call, ARG_STREAM_FLAGS) != STREAM_NONBLOCKING;
    model_make(model, call, OBJECT_STREAM, 0)->timeline = order_new_stream(&model->order, call->device, blocking);
}

static void judge_stream_sync(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
}

static void begin_stream_sync(struct model *model, struct call *call) {
    (void)model;
    call->clock.width = 0;
    order_begin_sync(call->stream, &call->clock);
}

static void judge_stream_destroy(struct model *model, struct call *call) {
    (void)model;
    if (call_may_use(call, ARG_STREAM) && call_object(call, ARG_STREAM)->timeline->unsynced)
        call->rule = RULE_STREAM_BUSY;
}

static void finish_stream_destroy(struct model *model, struct call *call) {
    call_object(call, ARG_STREAM)->timeline->destroyed = true;
    model_destroy(model, call_object(call, ARG_STREAM));
}

static void judge_event(struct model *model, struct call *call) {
    (void)model;
    call->clock.width = 0;
    if (call_may_use(call, ARG_EVENT))
        clock_join(&call->clock, call_object(call, ARG_EVENT)->recorded);
}

static void judge_stream_wait(struct model *model, struct call *call) {
    judge_event(model, call);
    if (call->rule == RULE_OK && call_object(call, ARG_EVENT)->on_legacy_stream)
        call->rule = RULE_STREAM_LEGACY;
    call->stream = model_stream(model, call);
}

static void finish_stream_wait(struct model *model, struct call *call) {
    (void)model;
    clock_join(&call->stream->awaits, &call->clock);
    order_note_command(call->stream);
}

static void judge_event_create(struct model *model, struct call *call) {
    (void)model;
    if (call_value(call, ARG_EVENT_FLAGS) > 3)
        call->rule = RULE_BAD_FLAGS;
}

static void finish_event_create(struct model *model, struct call *call) {
    model_make(model, call, OBJECT_EVENT, 0)->recorded = memory_new(1, sizeof(struct clock));
}

static void judge_event_record(struct model *model, struct call *call) {
    if (call_may_use(call, ARG_EVENT) && call_object(call, ARG_EVENT)->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    call->stream = model_stream(model, call);
}

/* A record is not work: on CUDA it doesn't make the null stream and a blocking stream wait for each other. */
static void begin_event_record(struct model *model, struct call *call) {
    (void)model;
    order_begin_mark(call->stream, &call->clock);
}

static void finish_event_record(struct model *model, struct call *call) {
    (void)model;
    struct clock *recorded = call_object(call, ARG_EVENT)->recorded;
    order_note_command(call->stream);
    call_object(call, ARG_EVENT)->pending = true;
    call_object(call, ARG_EVENT)->on_legacy_stream = call_value(call, ARG_STREAM) == STREAM_LEGACY;
    recorded->width = 0;
    clock_join(recorded, &call->clock);
}

static void finish_event_sync(struct model *model, struct call *call) {
    call_object(call, ARG_EVENT)->pending = false;
    model_finish_wait(model, call);
}

/* A query of a blocking stream may take in the others' work, and so may one that another thread's call overlaps. */
static bool is_idle(const struct model *model, const struct timeline *stream) {
    for (unsigned i = 0; i < model->order.count; i++) {
        const struct timeline *other = model->order.timelines[i];
        if ((other == stream || stream->blocking) && other->unsynced && !other->drained)
            return false;
    }
    return model->threads == 1;
}

static void judge_stream_query(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (!call->stream || call->null_output)
        return;
    call->rule = is_idle(model, call->stream) ? RULE_QUERY_IDLE : RULE_QUERY_PENDING;
    call->must_be_ready = call->rule == RULE_QUERY_IDLE;
    call->clock.width = 0;
    clock_join(&call->clock, &call->stream->done);
}

static void judge_event_query(struct model *model, struct call *call) {
    judge_event(model, call);
    if (call->rule == RULE_OK)
        call->rule = call_object(call, ARG_EVENT)->pending || model->threads > 1 ? RULE_QUERY_PENDING : RULE_QUERY_IDLE;
    call->must_be_ready = call->rule == RULE_QUERY_IDLE;
}

/* "Ready" counts as a wait, so the checks before it are due. */
static void finish_query(struct model *model, struct call *call) {
    if (call->result)
        model_finish_wait(model, call);
    else if (call->must_be_ready)
        call_complain(call, "it said that work is still running, after the program had waited for it");
}

static void finish_event_destroy(struct model *model, struct call *call) {
    model_destroy(model, call_object(call, ARG_EVENT));
}

const struct operation stream_operations[OP_COUNT] = {
    [OP_STREAM_CREATE] = {"stream_create",
                          FAMILY_STREAM,
                          TYPE_STREAM,
                          {ARG_STREAM_FLAGS, ARG_PRIORITY},
                          .judge = judge_stream_create,
                          .finish = finish_stream_create},
    [OP_STREAM_SYNC] = {"stream_sync",
                        FAMILY_STREAM,
                        TYPE_NONE,
                        {ARG_STREAM},
                        .judge = judge_stream_sync,
                        .begin = begin_stream_sync,
                        .finish = model_finish_wait},
    [OP_STREAM_DESTROY] = {"stream_destroy",
                           FAMILY_STREAM,
                           TYPE_NONE,
                           {ARG_STREAM},
                           .changes = true,
                           .judge = judge_stream_destroy,
                           .finish = finish_stream_destroy},
    [OP_STREAM_WAIT] = {"stream_wait",
                        FAMILY_EVENT,
                        TYPE_NONE,
                        {ARG_STREAM, ARG_EVENT},
                        .judge = judge_stream_wait,
                        .finish = finish_stream_wait},
    [OP_EVENT_CREATE] = {"event_create",
                         FAMILY_EVENT,
                         TYPE_EVENT,
                         {ARG_EVENT_FLAGS},
                         .judge = judge_event_create,
                         .finish = finish_event_create},
    [OP_EVENT_RECORD] = {"event_record",
                         FAMILY_EVENT,
                         TYPE_NONE,
                         {ARG_EVENT, ARG_STREAM},
                         .changes = true,
                         .judge = judge_event_record,
                         .begin = begin_event_record,
                         .finish = finish_event_record},
    [OP_EVENT_SYNC] =
        {"event_sync", FAMILY_EVENT, TYPE_NONE, {ARG_EVENT}, .judge = judge_event, .finish = finish_event_sync},
    [OP_STREAM_QUERY] =
        {"stream_query", FAMILY_STREAM, TYPE_NUMBER, {ARG_STREAM}, .judge = judge_stream_query, .finish = finish_query},
    [OP_EVENT_QUERY] =
        {"event_query", FAMILY_EVENT, TYPE_NUMBER, {ARG_EVENT}, .judge = judge_event_query, .finish = finish_query},
    [OP_EVENT_DESTROY] = {"event_destroy",
                          FAMILY_EVENT,
                          TYPE_NONE,
                          {ARG_EVENT},
                          .changes = true,
                          .judge = judge_event,
                          .finish = finish_event_destroy},
};
