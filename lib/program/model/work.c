#include "lib/program/model/work.h"

#include "lib/program/model/shared_table.h"

static const struct clock *clock_for(const struct model *model, const struct call *call, const struct span *span) {
    return span->host_ordered || !call->stream ? &model->order.finished : &call->clock;
}

/* A call's own steps follow each other. */
static bool races_with(const struct call *call, const struct span *span, const struct clock *before, bool write) {
    ARRAY_EACH (touch, span->storage->touches)
        if (touch->write == write && touch->caller != call &&
            touch_races(touch, span->start, span->start + span->size, before))
            return true;
    return false;
}

bool work_races(const struct call *call, const struct clock *before) {
    ARRAY_EACH (span, call->spans)
        if (races_with(call, span, before, true) || (span->write && races_with(call, span, before, false)))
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
    if (span->storage->blind || span->imprecise || races_with(call, span, clock_for(model, call, span), true))
        return;
    ARRAY_EACH (content, span->storage->contents) {
        struct content part = *content;
        if (part.epoch == model->epoch && clip(&part, span->start, span->size, span->position))
            *ARRAY_PUSH(call->expected) = part;
    }
}

static void blame(const struct call *call, const struct span *span, struct content *content) {
    enum rule_id rule = span->rule ?: call->rule;
    content->suspect = call->op;
    content->rule = rule_get(rule)->distinct ? rule : RULE_DATA;
}

/* For the bytes between a row and the one before it. */
static void blame_for_gap(const struct call *call, const struct span *row) {
    const struct span *last = row - 1;
    if (row->starts_step || !last->write || last->storage != row->storage)
        return;
    ARRAY_EACH (content, row->storage->contents)
        if (content->start >= last->start + last->size && content->end <= row->start)
            blame(call, row, content);
}

static void write_part(const struct call *call, const struct span *span, struct content part) {
    part.writer = span->work ?: call->op;
    blame(call, span, &part);
    if (clip(&part, span->position, span->size, span->start))
        storage_write(span->storage, part);
}

/* A write that can overtake an earlier read puts in doubt all that came of that read, so every byte is forgotten. */
static void write_span(struct model *model, const struct call *call, const struct span *span) {
    const struct clock *before = clock_for(model, call, span);
    uint64_t epoch = model->epoch;
    shared_table_note_write(model, span->storage);
    span->storage->signal.size = 0;
    span->storage->is_awaited = false;
    storage_forget(span->storage, span->start, span->start + span->size);
    blame_for_gap(call, span);
    if (races_with(call, span, before, false))
        model->epoch++;
    if (span->imprecise || races_with(call, span, before, true))
        return;
    if (span->fills) {
        write_part(call, span, (struct content){0, UINT64_MAX, span->tag, 0, epoch});
        return;
    }
    ARRAY_EACH (content, call->expected)
        write_part(call, span, *content);
}

/* Reads stand before writes among a step's spans, so a copy carries its source's contents over in `expected`. */
void work_begin_ordered(struct model *model, struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        if (call_object(call, *id))
            call_object(call, *id)->used = true;
    ARRAY_EACH (span, call->spans) {
        if (span->starts_step)
            call->expected.count = 0;
        if (span->write)
            write_span(model, call, span);
        else
            read_span(model, call, span);
        struct touch touch = {span->start, span->start + span->size, span->write, call};
        storage_touch(span->storage, touch, clock_for(model, call, span), &model->order.finished);
    }
}

void work_begin(struct model *model, struct call *call) {
    if (call->stream)
        order_begin_work(&model->order, call->stream, &call->clock);
    work_begin_ordered(model, call);
}

void work_finish(struct model *model, struct call *call) {
    (void)model;
    if (call->stream)
        call->tick = order_finish_work(call->stream, &call->clock);
    ARRAY_EACH (span, call->spans) {
        bool finished = span->waited_for || !call->stream;
        storage_settle(span->storage, call, finished ? 0 : call->stream->index, finished ? 0 : call->tick);
    }
}
