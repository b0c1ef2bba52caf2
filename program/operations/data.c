/* Copies, fills and checks: the calls that move bytes. */
#include "program/model/toolkit.h"
#include "program/operations/tables.h"

static void add_span(struct call *call, struct span span) {
    span.storage = storage_link(span.storage);
    *ARRAY_PUSH(call->spans) = span;
}

static bool add_mapped_spans(struct call *call, const struct object *reservation, uint64_t offset, struct span span) {
    for (uint64_t size = call_value(call, ARG_SIZE); span.position < size; span.position += span.size) {
        const struct mapping *mapping = object_mapping_at(reservation, offset + span.position);
        if (!mapping || !((span.write ? mapping->writers : mapping->readers) >> call->device & 1))
            return false;
        if (mapping->handle->spoiled)
            call->skip = SKIP_SPOILED;
        span.storage = mapping->handle->storage;
        span.start = offset + span.position - mapping->offset;
        span.size =
            mapping->size - span.start < size - span.position ? mapping->size - span.start : size - span.position;
        add_span(call, span);
    }
    return true;
}

/* Resolves one address argument to spans, or sets the rule that it breaks. */
static void judge_range(struct model *model, struct call *call, enum parameter_id parameter, bool write) {
    uint64_t offset;
    uint64_t size = call_value(call, ARG_SIZE);
    const struct object *object = model_locate(call, parameter, &offset);
    bool inside = object && size <= object->size - offset;
    struct span span = {NULL, offset, size, 0, write};
    if (object && object->spoiled)
        call->skip = SKIP_SPOILED;
    if (inside && object->kind == OBJECT_RESERVATION) {
        if (!add_mapped_spans(call, object, offset, span))
            call->rule = RULE_NO_ACCESS;
    } else if (inside) {
        span.storage = object->storage;
        span.host_ordered = object->kind == OBJECT_PAGEABLE_MEMORY;
        add_span(call, span);
    } else {
        call->rule = RULE_NO_ACCESS;
        uint64_t own = object ? object->size - offset : 0;
        model_require_vacant(model, call, call_value(call, parameter) + own, size - own);
        /* The heap around pageable memory is the worker's own. */
        if (call_object(call, parameter) && call_object(call, parameter)->kind == OBJECT_PAGEABLE_MEMORY)
            call->skip = SKIP_OCCUPIED;
    }
}

static void start_judging(struct model *model, struct call *call) {
    ARRAY_EACH (span, call->spans)
        storage_unlink(span->storage);
    call->spans.count = 0;
    call->rule = call_value(call, ARG_SIZE) ? RULE_DATA : RULE_ZERO_SIZE;
    call->stream = model_stream(model, call);
}

static bool is_on_other_device(const struct call *call, enum parameter_id parameter) {
    const struct object *object = call_object(call, parameter);
    return object && object->kind == OBJECT_DEVICE_MEMORY && object->device != call->device;
}

static bool is_copy_between_devices(const struct call *call) {
    return is_on_other_device(call, ARG_SRC) || is_on_other_device(call, ARG_DST);
}

/* The host fills and checks pageable memory itself, once earlier work on it is done. */
static void judge_in_place(struct model *model, struct call *call) {
    start_judging(model, call);
    if (call->rule == RULE_ZERO_SIZE)
        return;
    judge_range(model, call, ARG_ADDR, call->op != OP_CHECK);
    const struct object *object = call_object(call, ARG_ADDR);
    bool pageable = call_is_on_host(call);
    if (is_on_other_device(call, ARG_ADDR) || (pageable && operation_get(call->op)->family != FAMILY_KERNEL)) {
        call->rule = RULE_NO_ACCESS;
    } else if (pageable && call->rule == RULE_DATA) {
        call->stream = NULL;
        model_require_idle(model, call, object->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    } else if (operation_get(call->op)->family == FAMILY_COPY && call->rule == RULE_DATA) {
        uint64_t to_next_word = -call_value(call, ARG_ADDR) % 8;
        call->rule = call->spans.count > 1                       ? RULE_MEMSET_SPAN
                     : call_value(call, ARG_SIZE) < to_next_word ? RULE_MEMSET_SHORT
                                                                 : RULE_DATA;
    }
}

static bool spans_overlap(const struct call *call) {
    ARRAY_EACH (read, call->spans)
        ARRAY_EACH (write, call->spans)
            if (!read->write && write->write && read->storage == write->storage &&
                read->start < write->start + write->size && write->start < read->start + read->size)
                return true;
    return false;
}

/* What a copy waits for, and what waits for it, is the least that either vendor promises. A plain copy is work on the
 * null stream that has finished with host memory when it returns; with device memory only if it wrote to the host. */
static void judge_copy(struct model *model, struct call *call) {
    start_judging(model, call);
    if (call->rule == RULE_ZERO_SIZE)
        return;
    judge_range(model, call, ARG_SRC, false);
    judge_range(model, call, ARG_DST, true);
    if (call->rule == RULE_DATA && spans_overlap(call))
        call->rule = RULE_OVERLAP;
    bool from_host = object_is_host_memory(call_object(call, ARG_SRC));
    bool to_host = object_is_host_memory(call_object(call, ARG_DST));
    ARRAY_EACH (span, call->spans) {
        span->host_ordered |= is_copy_between_devices(call) || (from_host && to_host);
        span->waited_for = call->op == OP_COPY && (to_host || (from_host && !span->write));
    }
}

static const struct clock *clock_for(const struct model *model, const struct call *call, const struct span *span) {
    return span->host_ordered || !call->stream ? &model->order.finished : &call->clock;
}

static bool races_with(const struct span *span, const struct clock *before, bool write) {
    ARRAY_EACH (touch, span->storage->touches)
        if (touch->write == write && touch_races(touch, span->start, span->start + span->size, before))
            return true;
    return false;
}

/* Cuts `content` down to a range, and moves it as if that range began at `to`. False if nothing is left. */
static bool clip(struct content *content, uint64_t start, uint64_t size, uint64_t to) {
    if (content->end <= start || content->start >= start + size)
        return false;
    uint64_t first = content->start > start ? content->start : start;
    uint64_t last = content->end < start + size ? content->end : start + size;
    content->origin += first - content->start;
    content->start = first - start + to;
    content->end = last - start + to;
    return true;
}

static void read_span(const struct model *model, struct call *call, const struct span *span) {
    if (span->storage->shared || races_with(span, clock_for(model, call, span), true))
        return;
    ARRAY_EACH (content, span->storage->contents) {
        struct content part = *content;
        if (part.epoch == model->epoch && clip(&part, span->start, span->size, span->position))
            *ARRAY_PUSH(call->expected) = part;
    }
}

/* A write that can overtake an earlier read puts in doubt all that came of that read, so every byte is forgotten. */
static void write_span(struct model *model, const struct call *call, const struct span *span) {
    const struct clock *before = clock_for(model, call, span);
    storage_forget(span->storage, span->start, span->start + span->size);
    if (races_with(span, before, false))
        model->epoch++;
    if (races_with(span, before, true))
        return;
    ARRAY_EACH (content, call->expected) {
        struct content part = *content;
        part.writer = call->op;
        if (clip(&part, span->position, span->size, span->start))
            storage_write(span->storage, part);
    }
}

/* Reads stand before writes among the spans, so a copy carries its source's contents over in `expected`. */
static void begin_work(struct model *model, struct call *call) {
    if (call->stream)
        order_begin_work(&model->order, call->stream, &call->clock);
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        if (call_object(call, *id))
            call_object(call, *id)->used = true;
    ARRAY_EACH (span, call->spans) {
        if (span->write)
            write_span(model, call, span);
        else
            read_span(model, call, span);
        struct touch touch = {span->start, span->start + span->size, span->write, call};
        storage_touch(span->storage, touch, clock_for(model, call, span), &model->order.finished);
    }
}

static void begin_fill(struct model *model, struct call *call) {
    uint64_t tag = call->op == OP_FILL ? call->tag : call_value(call, ARG_VALUE) & 0xff;
    *ARRAY_PUSH(call->expected) = (struct content){0, call_value(call, ARG_SIZE), tag, 0, model->epoch};
    begin_work(model, call);
}

static void finish_work(struct model *model, struct call *call) {
    bool between_hosts =
        object_is_host_memory(call_object(call, ARG_SRC)) && object_is_host_memory(call_object(call, ARG_DST));
    /* A copy within the host may be done on the spot, so it orders nothing else. */
    if (call->stream && between_hosts)
        call->clock.width = 0;
    /* Before it gets its tick: while the copy ran, other threads may have put work behind it that has a lower one. */
    if (call->op == OP_COPY && object_is_host_memory(call_object(call, ARG_DST)) && !between_hosts &&
        !is_copy_between_devices(call))
        model_finish_wait(model, call);
    if (call->stream)
        call->tick = order_finish_work(call->stream, &call->clock);
    ARRAY_EACH (span, call->spans) {
        bool finished = span->waited_for || !call->stream;
        storage_settle(span->storage, call, finished ? 0 : call->stream->index, finished ? 0 : call->tick);
    }
}

#define FILLER .judge = judge_in_place, .begin = begin_fill, .finish = finish_work
#define COPIER .judge = judge_copy, .begin = begin_work, .finish = finish_work

const struct operation data_operations[OP_COUNT] = {
    [OP_MEMSET] = {"memset", FAMILY_COPY, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_VALUE}, FILLER},
    [OP_MEMSET_ASYNC] = {"memset_async", FAMILY_COPY, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_VALUE, ARG_STREAM}, FILLER},
    [OP_COPY] = {"copy", FAMILY_COPY, TYPE_NONE, {ARG_DST, ARG_SRC, ARG_SIZE}, COPIER},
    [OP_COPY_ASYNC] = {"copy_async", FAMILY_COPY, TYPE_NONE, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_STREAM}, COPIER},
    [OP_LOAD_KERNELS] = {"load_kernels", FAMILY_KERNEL},
    [OP_FILL] = {"fill", FAMILY_KERNEL, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_SEED, ARG_STREAM}, FILLER},
    [OP_CHECK] = {"check",
                  FAMILY_KERNEL,
                  TYPE_NONE,
                  {ARG_ADDR, ARG_SIZE, ARG_STREAM},
                  .judge = judge_in_place,
                  .begin = begin_work,
                  .finish = finish_work},
};
