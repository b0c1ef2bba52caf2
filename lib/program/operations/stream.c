/* Streams and events. */
#include "lib/program/model/capture.h"
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(STREAM_BUSY) = {"stream.destroy-busy", "a stream whose work was not waited for", OK(HEADER), OK(CUDA)};
RULE(STREAM_LEGACY) = {"stream.legacy", "the legacy stream", OK(HEADER), OK(CUDA), .distinct = true};
RULE(STREAM_PER_THREAD) = {"stream.per-thread", "the per-thread stream", OK(HEADER), OK(CUDA), .distinct = true};

RULE(CALLBACK_BACKLOG) = {"stream.callback-backlog",
                          "a host function behind more than 10,000 pieces of work",
                          OK(HEADER),
                          OK(CUDA),
                          .distinct = true,
                          .formerly = {RULE_CALLBACK}};

RULE(QUERY_PENDING) = {"query.pending", "work that may still be running", OK(HEADER), OK(CUDA)};
RULE(QUERY_IDLE) = {"query.idle", "work that the program has waited for", OK(HEADER), OK(CUDA)};

RULE(STREAM_MASKED) = {"stream.masked", "a mask that has a compute unit", OK(TESTS), ANY, .distinct = true};
RULE(STREAM_ODD_MASK) = {"stream.odd-mask", "a mask that lacks the first two compute units", ANY, ANY};
RULE(EVENT_IPC) = {"event.interprocess", "an event for other processes", OK(TESTS), OK(CUDA), .distinct = true};
RULE(EVENT_IPC_UNRECORDED) = {"event.interprocess-unrecorded", "an event for other processes that was never recorded",
                              OK(HEADER), OK(CUDA), .distinct = true};
RULE(EVENT_IPC_REUSED) = {"event.interprocess-reused",
                          "an event for other processes that was recorded more than 32 times", OK(HEADER), OK(CUDA),
                          .distinct = true};
RULE(EVENT_IPC_TIMED) = {"event.interprocess-timed", "an event for other processes that has timing", FAIL(TESTS, EINV),
                         FAIL(CUDA, EINV)};
RULE(EVENT_OF_GRAPH) = {"event.of-graph", "an event that a graph has recorded", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(MASK) = {"mask", TYPE_NUMBER, .optional = true, .narrow = true, .fallback = 255};

static void judge_stream_create(struct model *model, struct call *call) {
    if (call_value(call, ARG_STREAM_FLAGS) > STREAM_NONBLOCKING)
        call->rule = RULE_BAD_FLAGS;
    else if (operation_takes(call->op, ARG_MASK) && !call->null_output)
        call->rule = call_value(call, ARG_MASK) & 3 ? RULE_STREAM_MASKED : RULE_STREAM_ODD_MASK;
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
    struct object *stream = model_make(model, call, 0);
    int64_t priority = (int64_t)call_value(call, ARG_PRIORITY);
    stream->timeline = order_new_stream(&model->order, call->device, blocking);
    stream->flags = call_value(call, ARG_STREAM_FLAGS);
    /* Any other is brought into the device's range. */
    if (priority == 0 || priority == -1)
        settings_put(&stream->settings, ARG_PRIORITY, (uint64_t)priority);
    if (operation_takes(call->op, ARG_MASK) && call_value(call, ARG_MASK) < 256) /* every GPU has that many */
        settings_put(&stream->settings, ARG_MASK, (uint32_t)call_value(call, ARG_MASK));
}

static void begin_stream_sync(struct model *model, struct call *call) {
    (void)model;
    call->clock.width = 0;
    order_begin_sync(call->stream, &call->clock);
}

static void judge_stream_destroy(struct model *model, struct call *call) {
    if (!call_may_use(call, ARG_STREAM))
        return;
    if (capture_find(model, call_object(call, ARG_STREAM)->timeline))
        call->rule = RULE_CAPTURE_UNSAFE;
    else if (call_object(call, ARG_STREAM)->timeline->unsynced)
        call->rule = RULE_STREAM_BUSY;
}

static void finish_stream_destroy(struct model *model, struct call *call) {
    call_object(call, ARG_STREAM)->timeline->destroyed = true;
    model_destroy(model, call_object(call, ARG_STREAM));
}

static void judge_event(struct model *model, struct call *call) {
    const struct object *event = call_object(call, ARG_EVENT);
    call->clock.width = 0;
    if (!call_may_use(call, ARG_EVENT))
        return;
    clock_join(&call->clock, event->recorded);
    if (event->capture &&
        (call->is_node || !operation_get(call->op)->orders || !capture_of_graph(model, event->capture)))
        call->rule = RULE_CAPTURE_UNSAFE;
    else if (event->imported && shared_table_has_lost(event))
        call->skip = SKIP_TAINTED;
    else if (event->flags & EVENT_INTERPROCESS && call->rule == RULE_OK)
        call->rule = call->is_node ? RULE_GRAPH_UNSOUND : RULE_EVENT_IPC;
    else if (event->is_of_graph && call->rule == RULE_OK)
        call->rule = RULE_EVENT_OF_GRAPH;
}

static void begin_wait(struct model *model, struct call *call) {
    shared_table_approach(model, call_object(call, ARG_EVENT));
}

static void judge_stream_wait(struct model *model, struct call *call) {
    const struct object *event = call_object(call, ARG_EVENT);
    judge_event(model, call);
    if ((call->rule == RULE_OK || call->rule == RULE_EVENT_IPC) && event->on_legacy_stream)
        call->rule = RULE_STREAM_LEGACY;
    else if (call->rule == RULE_EVENT_IPC && !shared_table_count_records(event))
        call->rule = RULE_EVENT_IPC_UNRECORDED;
    else if (call->rule == RULE_EVENT_IPC && shared_table_count_records(event) > 32)
        call->rule = RULE_EVENT_IPC_REUSED;
    call->stream = model_stream(model, call);
}

static void finish_stream_wait(struct model *model, struct call *call) {
    clock_join(&call->stream->awaits, &call->clock);
    shared_table_pass(model, call->stream);
    order_note_command(call->stream);
}

static void judge_event_create(struct model *model, struct call *call) {
    (void)model;
    uint64_t flags = call_value(call, ARG_EVENT_FLAGS);
    if (flags == EVENT_INTERPROCESS)
        call->rule = RULE_EVENT_IPC_TIMED;
    else if (flags > 3 && flags != (EVENT_INTERPROCESS | EVENT_UNTIMED))
        call->rule = RULE_BAD_FLAGS;
}

static void finish_event_create(struct model *model, struct call *call) {
    struct object *event = model_make(model, call, 0);
    event->recorded = memory_new(1, sizeof *event->recorded);
    event->flags = call_value(call, ARG_EVENT_FLAGS);
}

static void judge_event_record(struct model *model, struct call *call) {
    if (call_may_use(call, ARG_EVENT) && call_object(call, ARG_EVENT)->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    call->stream = model_stream(model, call);
    if (call->rule != RULE_OK || !(call_object(call, ARG_EVENT)->flags & EVENT_INTERPROCESS))
        return;
    call->rule = call->is_node || capture_find(model, call->stream) ? RULE_GRAPH_UNSOUND : RULE_EVENT_IPC;
    /* The exporter's model could not follow it. */
    if (call_object(call, ARG_EVENT)->imported)
        call->skip = SKIP_OCCUPIED;
}

/* A record is not work: on CUDA it doesn't make the null stream and a blocking stream wait for each other. */
static void begin_event_record(struct model *model, struct call *call) {
    (void)model;
    order_begin_mark(call->stream, &call->clock);
}

static void finish_event_record(struct model *model, struct call *call) {
    struct object *event = call_object(call, ARG_EVENT);
    order_note_command(call->stream);
    event->pending = event->used = true;
    event->records++;
    if (event->storage && !event->imported)
        event->storage->records = event->records;
    event->is_of_graph = false;
    event->recorded_on = call->stream;
    event->on_legacy_stream = call_value(call, ARG_STREAM) == STREAM_LEGACY;
    event->capture = event->recorded->width = 0;
    clock_join(event->recorded, &call->clock);
    shared_table_publish_behind(model, event);
}

static void judge_event_destroy(struct model *model, struct call *call) {
    const struct object *event = call_object(call, ARG_EVENT);
    if (call_may_use(call, ARG_EVENT) && capture_of_graph(model, event->last_capture))
        call->rule = RULE_CAPTURE_EVENT_GONE;
    else if (call->rule == RULE_OK && event->flags & EVENT_INTERPROCESS)
        call->rule = RULE_EVENT_IPC;
}

static void begin_event_destroy(struct model *model, struct call *call) {
    capture_note_destroyed(model, call_object(call, ARG_EVENT));
    struct storage *storage = call_object(call, ARG_EVENT)->storage;
    if (storage && storage->is_exported)
        shared_table_note_freed(model, storage);
}

static void finish_event_sync(struct model *model, struct call *call) {
    call_object(call, ARG_EVENT)->pending = false;
    shared_table_pass(model, NULL);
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
    const struct object *event = call_object(call, ARG_EVENT);
    call->must_be_ready = model_finds_valid(model, call) && !event->pending && !event->imported && model->threads == 1;
    if (call->rule == RULE_OK)
        call->rule = call->must_be_ready ? RULE_QUERY_IDLE : RULE_QUERY_PENDING;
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
    .result = TYPE_STREAM, .makes = OBJECT_STREAM, .safety = SAFE_IN_CAPTURE,
    HIP_FORMS({"hipStreamCreateWithFlags(&@out, $flags)"},
              {"hipStreamCreateWithPriority(&@out, $flags, $priority)"},
              {"hipStreamCreate(&@out)"}, READ("hipExtStreamCreateWithCUMask(&@out, _, _)")),
    CUDA_FORMS({"cuStreamCreate(&@out, $flags)"}, {"cuStreamCreateWithPriority(&@out, $flags, $priority)"}),
    .judge = judge_stream_create, .finish = finish_stream_create,
};

/* HIP gives each such stream a hardware queue of its own. */
OPERATION(STREAM_CREATE_MASKED) = {
    "stream_create_masked", FAMILY_STREAM, {ARG_MASK}, FEATURE_RECENT | FEATURE_QUEUES,
    .result = TYPE_STREAM, .makes = OBJECT_STREAM,
    HIP_FORMS({"hipExtStreamCreateWithCUMask(&@out, 1, &(uint32_t){$mask})"},
              READ("hipExtStreamCreateWithCUMask(&@out, 1, &(uint32_t){$mask})")),
    MOVES({1, RULE_STREAM_MASKED, .script = "$s = stream_create_masked mask=<3|15|255>;$d = malloc size=#;"
           "fill addr=$d size=# seed=! stream=$s;stream_mask stream=$s;check addr=$d size=# stream=$s;"
           "stream_sync stream=$s;{stream_destroy stream=$s;|free addr=$d;}"}),
    .judge = judge_stream_create, .finish = finish_stream_create,
};

OPERATION(STREAM_SYNC) = {
    "stream_sync", FAMILY_STREAM, {ARG_STREAM},
    .takes_any_stream = true, .safety = SAFE_IF_ALLOWED,
    HIP_FORMS({"hipStreamSynchronize($stream)"}, SPT("hipStreamSynchronize_spt($stream)")),
    CUDA("cuStreamSynchronize($stream)"),
    .begin = begin_stream_sync, .finish = model_finish_wait,
};

#define QUERY .result = TYPE_NUMBER, .is_query = true, .safety = SAFE_IF_ALLOWED, .expect = expect_readiness, .finish = finish_query

OPERATION(STREAM_QUERY) = {
    "stream_query", FAMILY_STREAM, {ARG_STREAM},
    QUERY, .takes_any_stream = true,
    HIP_FORMS({"hipStreamQuery($stream)"}, SPT("hipStreamQuery_spt($stream)")),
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
    .orders = true,
    HIP_FORMS({"hipStreamWaitEvent($stream, $event, 0)"}, SPT("hipStreamWaitEvent_spt($stream, $event, 0)")),
    CUDA("cuStreamWaitEvent($stream, $event, 0)"),
    .judge = judge_stream_wait, .begin = begin_wait, .finish = finish_stream_wait,
};

OPERATION(EVENT_CREATE) = {
    "event_create", FAMILY_EVENT, {ARG_EVENT_FLAGS},
    .result = TYPE_EVENT, .makes = OBJECT_EVENT, .safety = SAFE_IN_CAPTURE,
    HIP_FORMS({"hipEventCreateWithFlags(&@out, $flags)"}, {"hipEventCreate(&@out)"}),
    CUDA("cuEventCreate(&@out, $flags)"),
    .judge = judge_event_create, .finish = finish_event_create,
};

OPERATION(EVENT_RECORD) = {
    "event_record", FAMILY_EVENT, {ARG_EVENT, ARG_STREAM},
    .changes = ARG_EVENT, .orders = true,
    HIP_FORMS({"hipEventRecord($event, $stream)"}, {"hipEventRecordWithFlags($event, $stream, 0)"},
              SPT("hipEventRecord_spt($event, $stream)"), READ("hipEventRecordWithFlags($event, $stream, _)")),
    CUDA("cuEventRecord($event, $stream)"),
    .judge = judge_event_record, .begin = begin_event_record, .finish = finish_event_record,
};

OPERATION(EVENT_SYNC) = {
    "event_sync", FAMILY_EVENT, {ARG_EVENT},
    .safety = SAFE_IF_ALLOWED,
    HIP("hipEventSynchronize($event)"),
    CUDA("cuEventSynchronize($event)"),
    .judge = judge_event, .begin = begin_wait, .finish = finish_event_sync,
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
    .destroys = ARG_EVENT, .safety = SAFE_IN_CAPTURE,
    HIP("hipEventDestroy($event)"),
    CUDA("cuEventDestroy_v2($event)"),
    MOVES({2, RULE_OK, .script = "$s = stream_create<| flags=nonblocking>;$t = stream_create;$e = event_create<| flags=untimed| flags=blocking>;"
           "$d = malloc size=#;<spin time=200us stream=$s;|>fill addr=$d size=# seed=! stream=$s;event_record event=$e stream=$s;"
           "{<stream_sync stream=$s;|>stream_destroy stream=$s;|<event_query event=$e;|>stream_wait stream=$t event=$e;"
           "{check addr=$d size=# stream=$t;|<event_sync event=$e;|>event_destroy event=$e;}}"
           "stream_sync stream=$t;{stream_destroy stream=$t;|free addr=$d;}"}),
    .judge = judge_event_destroy, .begin = begin_event_destroy,
};
