/* Streams and events. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(STREAM_BUSY) = {"stream.destroy-busy", "a stream whose work was not waited for", OK(HEADER), OK(CUDA)};
RULE(STREAM_LEGACY) = {"stream.legacy", "the legacy stream", OK(HEADER), OK(CUDA), .distinct = true};
RULE(STREAM_PER_THREAD) = {"stream.per-thread", "the per-thread stream", OK(HEADER), OK(CUDA), .distinct = true};

RULE(QUERY_PENDING) = {"query.pending", "work that may still be running", OK(HEADER), OK(CUDA)};
RULE(QUERY_IDLE) = {"query.idle", "work that the program has waited for", OK(HEADER), OK(CUDA)};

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
    model_make(model, call, 0)->timeline = order_new_stream(&model->order, call->device, blocking);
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
    model_make(model, call, 0)->recorded = memory_new(1, sizeof(struct clock));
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

static void expect_readiness(const struct model *model, struct call *call) {
    (void)model;
    if (call->must_be_ready)
        call_expect(call, (struct expectation){"\"ready\", for work that the program had waited for,", IS_EQUAL, 1});
    else
        call_expect(call, (struct expectation){"", IS_USUALLY, 0, .large = 1});
}

/* "Ready" counts as a wait, so the checks before it are due. */
static void finish_query(struct model *model, struct call *call) {
    if (call->result)
        model_finish_wait(model, call);
}

/* clang-format off */

OPERATION(STREAM_CREATE) = {
    "stream_create", FAMILY_STREAM, {ARG_STREAM_FLAGS, ARG_PRIORITY},
    .result = TYPE_STREAM, .makes = OBJECT_STREAM,
    HIP_FORMS({"hipStreamCreateWithFlags(&@out, $flags)"},
              {"hipStreamCreateWithPriority(&@out, $flags, $priority)"},
              {"hipStreamCreate(&@out)"}, READ("hipExtStreamCreateWithCUMask(&@out, _, _)")),
    CUDA_FORMS({"cuStreamCreate(&@out, $flags)"}, {"cuStreamCreateWithPriority(&@out, $flags, $priority)"}),
    .judge = judge_stream_create, .finish = finish_stream_create,
};

OPERATION(STREAM_SYNC) = {
    "stream_sync", FAMILY_STREAM, {ARG_STREAM},
    .takes_any_stream = true,
    HIP("hipStreamSynchronize($stream)"),
    CUDA("cuStreamSynchronize($stream)"),
    .begin = begin_stream_sync, .finish = model_finish_wait,
};

#define QUERY .result = TYPE_NUMBER, .is_query = true, .expect = expect_readiness, .finish = finish_query

OPERATION(STREAM_QUERY) = {
    "stream_query", FAMILY_STREAM, {ARG_STREAM},
    QUERY, .takes_any_stream = true,
    HIP("hipStreamQuery($stream)"),
    CUDA("cuStreamQuery($stream)"),
    .judge = judge_stream_query,
};

OPERATION(STREAM_DESTROY) = {
    "stream_destroy", FAMILY_STREAM, {ARG_STREAM},
    .destroys = ARG_STREAM,
    HIP("hipStreamDestroy($stream)"),
    CUDA("cuStreamDestroy_v2($stream)"),
    .judge = judge_stream_destroy, .finish = finish_stream_destroy,
};

OPERATION(STREAM_WAIT) = {
    "stream_wait", FAMILY_EVENT, {ARG_STREAM, ARG_EVENT},
    HIP("hipStreamWaitEvent($stream, $event, 0)"),
    CUDA("cuStreamWaitEvent($stream, $event, 0)"),
    .judge = judge_stream_wait, .finish = finish_stream_wait,
};

OPERATION(EVENT_CREATE) = {
    "event_create", FAMILY_EVENT, {ARG_EVENT_FLAGS},
    .result = TYPE_EVENT, .makes = OBJECT_EVENT,
    HIP_FORMS({"hipEventCreateWithFlags(&@out, $flags)"}, {"hipEventCreate(&@out)"}),
    CUDA("cuEventCreate(&@out, $flags)"),
    .judge = judge_event_create, .finish = finish_event_create,
};

OPERATION(EVENT_RECORD) = {
    "event_record", FAMILY_EVENT, {ARG_EVENT, ARG_STREAM},
    .changes = ARG_EVENT,
    HIP_FORMS({"hipEventRecord($event, $stream)"}, READ("hipEventRecordWithFlags($event, $stream, _)")),
    CUDA("cuEventRecord($event, $stream)"),
    .judge = judge_event_record, .begin = begin_event_record, .finish = finish_event_record,
};

OPERATION(EVENT_SYNC) = {
    "event_sync", FAMILY_EVENT, {ARG_EVENT},
    HIP("hipEventSynchronize($event)"),
    CUDA("cuEventSynchronize($event)"),
    .judge = judge_event, .finish = finish_event_sync,
};

OPERATION(EVENT_QUERY) = {
    "event_query", FAMILY_EVENT, {ARG_EVENT},
    QUERY,
    HIP("hipEventQuery($event)"),
    CUDA("cuEventQuery($event)"),
    .judge = judge_event_query,
};

OPERATION(EVENT_DESTROY) = {
    "event_destroy", FAMILY_EVENT, {ARG_EVENT},
    .destroys = ARG_EVENT,
    HIP("hipEventDestroy($event)"),
    CUDA("cuEventDestroy_v2($event)"),
};
