/* A stream writes a value, and another waits until it is there. */
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"

RULE(VALUE_WRITE) = {"value.write", "an aligned word of device memory or of pinned memory", OK(TESTS), OK(CUDA),
                     .distinct = true};
RULE(VALUE_WAIT) = {"value.wait", "a value that a stream has been told to write", OK(TESTS), OK(CUDA),
                    .distinct = true};

PARAMETER(BITS) = {"bits",         TYPE_NUMBER,    .optional = true,
                   .narrow = true, .fallback = 32, KEYWORDS({"int", 32}, {"long", 64})};

static uint64_t size_of_word(const struct call *call) {
    return call_value(call, ARG_BITS) == 64 ? 8 : 4;
}

static uint64_t byte_of(const struct call *call) {
    return call_value(call, ARG_VALUE) & 0xff;
}

/* Null, with the call skipped or its rule set, if it may not be made. */
static struct span *judge_word(struct model *model, struct call *call, enum rule_id rule) {
    const struct object *memory = call_object(call, ARG_ADDR);
    bool writes = operation_get(call->op)->writes;
    spans_clear(call);
    if (!model_judge_as(model, call, rule))
        return NULL;
    struct reach reach =
        spans_add(model, call, ARG_ADDR, (struct span){.write = writes, .fills = writes, .tag = byte_of(call)});
    if (!reach.allowed || reach.device != NO_DEVICE || call_value(call, ARG_ADDR) % size_of_word(call) ||
        (memory->kind != OBJECT_DEVICE_MEMORY && memory->kind != OBJECT_PINNED_MEMORY))
        call->skip = SKIP_OCCUPIED;
    return call->skip ? NULL : call->spans.items;
}

static void judge_write(struct model *model, struct call *call) {
    judge_word(model, call, RULE_VALUE_WRITE);
}

/* Whether the host has seen the word hold another value, which nothing can be changing. */
static bool holds_other_value(const struct model *model, const struct call *call) {
    const struct span *span = call->spans.items;
    if (span->storage->blind || storage_is_busy(span->storage, true, &model->order.finished))
        return false;
    ARRAY_EACH (content, span->storage->contents)
        if (content->epoch == model->epoch && content->start <= span->start && span->start < content->end)
            return content->tag < 256 && content->tag != byte_of(call);
    return false;
}

/* The write can be waited for only if no earlier one may land after it. */
static void begin_write(struct model *model, struct call *call) {
    const struct span *span = call->spans.items;
    bool is_fresh = holds_other_value(model, call);
    order_begin_work(&model->order, call->stream, &call->clock);
    bool is_last = !work_races(call, &call->clock);
    work_begin_ordered(model, call);
    span->storage->signal = (struct signal){span->start, is_last ? span->size : 0, byte_of(call), is_fresh};
}

static void finish_write(struct model *model, struct call *call) {
    work_finish(model, call);
    call->spans.items->storage->signal.timeline = call->stream->index;
    call->spans.items->storage->signal.tick = call->tick;
}

/* Streams share hardware queues, so a wait for a write that comes later could block that write for ever. */
static void judge_wait(struct model *model, struct call *call) {
    const struct span *span = judge_word(model, call, RULE_VALUE_WAIT);
    const struct signal *signal = span ? &span->storage->signal : NULL;
    if (signal && (signal->start != span->start || signal->size != span->size || signal->value != byte_of(call) ||
                   !signal->tick || span->storage->shared_entry || span->storage->is_exported || !call->trusted ||
                   model->undefined))
        call->skip = SKIP_OCCUPIED;
    ARRAY_EACH (other, model->in_flight)
        if (signal && (*other)->spans.count)
            call->skip = SKIP_OCCUPIED;
}

static void begin_wait(struct model *model, struct call *call) {
    struct storage *storage = call->spans.items->storage;
    order_begin_mark(call->stream, &call->clock);
    if (storage->signal.is_fresh)
        clock_advance(&call->clock, storage->signal.timeline, storage->signal.tick);
    storage->is_awaited = true;
    work_begin_ordered(model, call);
}

/* clang-format off */
#define ON_WORD FAMILY_STREAM, {ARG_ADDR, ARG_VALUE, ARG_BITS, ARG_STREAM}, FEATURE_RECENT | FEATURE_VALUES, .size = size_of_word
#define SIGNALS(allocate, free, bits) \
    "$w = " allocate " size=16;$d = malloc size=#;$s = stream_create flags=nonblocking;memset addr=$w size=16;stream_sync;" \
    "<spin time=100us stream=$s;|>fill addr=$d size=# seed=! stream=$s;write_value addr=$w+8 value=3 bits=" bits " stream=$s;" \
    "wait_value addr=$w+8 value=3 bits=" bits "~;check addr=$d size=#~;check addr=$w size=16~;stream_sync~;" \
    "{stream_sync stream=$s;stream_destroy stream=$s;|free addr=$d;|" free " addr=$w;}"

OPERATION(WRITE_VALUE) = {
    "write_value", ON_WORD, .writes = ARG_ADDR,
    HIP_FORMS({"hipStreamWriteValue32($stream, $addr, $value32, 0)", ARG_BITS, 32},
              {"hipStreamWriteValue64($stream, $addr, $value64, 0)", ARG_BITS, 64},
              READ_AS("hipStreamWriteValue32($stream, $addr, $value, _)", ARG_BITS, 32),
              READ_AS("hipStreamWriteValue64($stream, $addr, $value, _)", ARG_BITS, 64)),
    CUDA_FORMS({"cuStreamWriteValue32_v2($stream, $addr, $value32, 0)", ARG_BITS, 32},
               {"cuStreamWriteValue64_v2($stream, $addr, $value64, 0)", ARG_BITS, 64}),
    .judge = judge_write, .begin = begin_write, .finish = finish_write,
};

OPERATION(WAIT_VALUE) = {
    "wait_value", ON_WORD, .reads = ARG_ADDR,
    HIP_FORMS({"hipStreamWaitValue32($stream, $addr, $value32, hipStreamWaitValueEq, 0xffffffff)", ARG_BITS, 32},
              {"hipStreamWaitValue64($stream, $addr, $value64, hipStreamWaitValueEq, 0xffffffffffffffff)", ARG_BITS, 64},
              READ_AS("hipStreamWaitValue32($stream, $addr, $value, _, _)", ARG_BITS, 32),
              READ_AS("hipStreamWaitValue64($stream, $addr, $value, _, _)", ARG_BITS, 64)),
    CUDA_FORMS({"cuStreamWaitValue32_v2($stream, $addr, $value32, CU_STREAM_WAIT_VALUE_EQ)", ARG_BITS, 32},
               {"cuStreamWaitValue64_v2($stream, $addr, $value64, CU_STREAM_WAIT_VALUE_EQ)", ARG_BITS, 64}),
    MOVES({1, RULE_VALUE_WAIT, .needs_one_thread = true,
           .script = "<" SIGNALS("malloc", "free", "32") "|" SIGNALS("malloc", "free", "64") "|" SIGNALS("host_alloc", "host_free", "32") "|"
                     SIGNALS("host_alloc", "host_free", "64") ">"}),
    .judge = judge_wait, .begin = begin_wait, .finish = work_finish,
};
