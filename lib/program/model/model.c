#include "lib/program/model/capture.h"
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"

#include <string.h>

void model_init(struct model *model, const struct target *target, unsigned threads) {
    memset(model, 0, sizeof *model);
    model->target = *target;
    model->threads = threads;
    if (model->target.devices > MAX_DEVICES)
        model->target.devices = MAX_DEVICES;
}

void model_free(struct model *model) {
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        while (model->live[kind])
            model_destroy(model, model->live[kind]);
    while (model->captures.count)
        capture_remove(model, model->captures.items);
    ARRAY_FREE(model->captures);
    ARRAY_EACH (storage, model->shared)
        storage_unlink(*storage);
    ARRAY_FREE(model->shared);
    order_free(&model->order);
    ARRAY_FREE(model->in_flight);
    ARRAY_FREE(model->leftovers.ranges);
}

/* Calls on separate parts of a reservation are independent, and so are mappings of one handle. */
static bool is_shared_safely(const struct call *a, enum parameter_id in_a, const struct call *b,
                             enum parameter_id in_b) {
    enum object_kind kind = call_object(a, in_a)->kind;
    if (kind == OBJECT_HANDLE)
        return a->op != OP_RELEASE && b->op != OP_RELEASE;
    if (kind == OBJECT_STREAM)
        return a->op != OP_STREAM_DESTROY && b->op != OP_STREAM_DESTROY;
    if (kind != OBJECT_RESERVATION || a->op == OP_ADDRESS_FREE || b->op == OP_ADDRESS_FREE)
        return false;
    uint64_t first = call_value(a, in_a);
    uint64_t second = call_value(b, in_b);
    return first < second ? second - first >= call_value(a, ARG_SIZE)
                          : first > second && first - second >= call_value(b, ARG_SIZE);
}

static bool sets_peers(const struct call *call) {
    return call->op == OP_PEER_ENABLE || call->op == OP_PEER_DISABLE;
}

/* Whether `change` takes away what `work` uses without naming it: a graph's memory, or access to a peer. */
static bool undermines(const struct call *change, const struct call *work) {
    const struct object *graph = call_object(work, work->op == OP_GRAPH_LAUNCH ? ARG_EXEC : ARG_GRAPH);
    if (change->op == OP_PEER_DISABLE)
        return work->device == change->device && (work->rule == RULE_PEER_DATA || work->op == OP_GRAPH_LAUNCH);
    if (!graph || work->op == OP_GRAPH_DESTROY || !operation_get(change->op)->changes || !call_object(change, ARG_ADDR))
        return false;
    ARRAY_EACH (node, graph->nodes.list)
        for (size_t i = 0; i < MAX_ARGUMENTS; i++)
            if (node->objects[i] == call_object(change, ARG_ADDR))
                return true;
    return false;
}

static bool calls_race(const struct call *a, const struct call *b) {
    if (a->op == OP_CAPTURE_BEGIN || b->op == OP_CAPTURE_BEGIN)
        return operation_get(a->op)->family != FAMILY_CONTROL && operation_get(b->op)->family != FAMILY_CONTROL;
    if (undermines(a, b) || undermines(b, a))
        return true;
    if (sets_peers(a) && sets_peers(b))
        return a->device == b->device && call_value(a, ARG_PEER) == call_value(b, ARG_PEER);
    if (!operation_get(a->op)->changes && !operation_get(b->op)->changes)
        return false;
    for (const enum parameter_id *in_a = operation_get(a->op)->parameters; *in_a; in_a++)
        for (const enum parameter_id *in_b = operation_get(b->op)->parameters; *in_b; in_b++)
            if (call_object(a, *in_a) && call_object(a, *in_a) == call_object(b, *in_b) &&
                !is_shared_safely(a, *in_a, b, *in_b))
                return true;
    return false;
}

static bool uses_tainted_object(const struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        if (call_object(call, *id) && call_object(call, *id)->tainted)
            return true;
    return false;
}

/* Runtimes handle these in each call by itself, so on a valid call they matter more than what else it does. */
static void name_special_stream(const struct model *model, struct call *call) {
    if (call_object(call, ARG_STREAM) || !call_value(call, ARG_STREAM))
        return;
    bool legacy = call_value(call, ARG_STREAM) == STREAM_LEGACY;
    if (legacy && !(model->target.features & FEATURE_LEGACY_STREAM))
        call->skip = SKIP_UNSUPPORTED;
    else if (rule_is_ordinary(call->rule))
        call->rule = legacy ? RULE_STREAM_LEGACY : RULE_STREAM_PER_THREAD;
}

/* From HIP 7 a pool is built on VMM, so these calls would act on the pool's own reservation and mappings. */
static bool names_mapping_of_pool(const struct model *model, const struct call *call) {
    uint64_t offset;
    if (!model->leftovers.pool_reserves || operation_get(call->op)->family != FAMILY_VMM ||
        !operation_takes(call->op, ARG_ADDR))
        return false;
    const struct object *object = model_locate(call, ARG_ADDR, &offset);
    return object && object->kind == OBJECT_POOL_MEMORY;
}

void model_judge(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    call->rule = call->null_output ? RULE_NULL_OUT : RULE_OK;
    call->wait_for_device = NO_DEVICE;
    call->trusted = !uses_tainted_object(call);
    if (operation->needs & ~model->target.features)
        call->skip = SKIP_UNSUPPORTED;
    else if (operation->judge)
        operation->judge(model, call);
    if (names_mapping_of_pool(model, call))
        call->rule = RULE_POOL_VMM;
    if (call->wait_for_device != NO_DEVICE && call_value(call, ARG_WAIT)) {
        call->wait_for_device = NO_DEVICE;
        call->rule = RULE_IN_USE;
    }
    if (model->captures.count && !call->skip)
        capture_judge(model, call);
    name_special_stream(model, call);
    ARRAY_EACH (other, model->in_flight)
        if (calls_race(call, *other))
            call->rule = RULE_RACE;
    call->ruling = rule_ruling(call->rule, model->target.vendor, model->target.version);
    if (model->diverged && !call->skip && call->ruling.outcome != MUST_SUCCEED)
        call->skip = SKIP_UNBOUND;
    model->diverged |= call->skip == SKIP_LIMIT || call->skip == SKIP_UNSUPPORTED;
}

static bool takes_effect(const struct call *call) {
    return call->ruling.outcome == MUST_SUCCEED || rule_get(call->rule)->takes_effect;
}

void model_begin(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    *ARRAY_PUSH(model->in_flight) = call;
    if (call->ruling.outcome == UNDEFINED) {
        model->undefined = true;
        model->epoch++;
        while (model->captures.count)
            capture_remove(model, model->captures.items);
    }
    shared_table_refresh(model);
    if (operation->begin && takes_effect(call) && !call->captured)
        operation->begin(model, call);
}

static void taint(struct model *model, struct object *object) {
    if (!object)
        return;
    object->tainted = model->tainted = true;
    ARRAY_EACH (mapping, object->mappings)
        mapping->handle->tainted = true;
}

static void taint_arguments(struct model *model, const struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        taint(model, call_object(call, *id));
}

static enum breach judge_status(const struct call *call) {
    if (call->trusted && call->ruling.outcome == MUST_SUCCEED && call->status)
        return BREACH_FALSE_FAILURE;
    if (call->trusted && call->ruling.outcome == MUST_FAIL && !call->status)
        return BREACH_FALSE_SUCCESS;
    return BREACH_NONE;
}

/* The call was begun, but didn't do its work. */
static void undo_begin(struct model *model, struct call *call) {
    struct object *address = call_object(call, ARG_ADDR);
    if (address && address->live)
        model_revive(model, address);
    ARRAY_EACH (span, call->spans)
        storage_settle(span->storage, call, 0, 0);
    model->epoch += call->spans.count != 0;
    model->diverged |= call->breach == BREACH_FALSE_FAILURE;
    if (call->stream && call->spans.count)
        order_note_command(call->stream);
}

void model_finish(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    for (size_t i = 0; i < model->in_flight.count; i++)
        if (model->in_flight.items[i] == call)
            ARRAY_REMOVE(model->in_flight, i, 1);
    shared_table_refresh(model);
    bool taints = !call->trusted || call->ruling.outcome >= UNSPECIFIED;
    call->trusted &= !model->undefined;
    call->breach = judge_status(call);
    if (taints && !rule_get(call->rule)->keeps_objects)
        taint_arguments(model, call);
    if (takes_effect(call) && call->status)
        undo_begin(model, call);
    else if (takes_effect(call) && call->captured)
        capture_take(model, call);
    else if (takes_effect(call) && operation->finish)
        operation->finish(model, call);
    if (taints)
        taint(model, call->made);
    shared_table_refresh(model);
}

bool model_has_finished(const struct model *model, unsigned timeline, uint64_t tick) {
    return clock_tick(&model->order.finished, timeline) >= tick;
}

int model_busy_device(const struct model *model) {
    for (unsigned i = 0; i < model->order.count; i++)
        if (model->order.timelines[i]->unsynced)
            return model->order.timelines[i]->device;
    return NO_DEVICE;
}

bool model_end_thread(struct model *model, unsigned thread) {
    bool busy = false;
    for (unsigned i = 0; i < model->order.count; i++) {
        struct timeline *stream = model->order.timelines[i];
        if (stream->owner != thread + 1)
            continue;
        busy |= stream->unsynced;
        stream->destroyed = true;
        stream->owner = 0;
    }
    return busy;
}
