#include "lib/program/model/capture.h"
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"

#include "lib/program/vendor_call.h"

#include <string.h>

void model_init(struct model *model, const struct target *target, unsigned threads) {
    memset(model, 0, sizeof *model);
    model->target = *target;
    model->threads = threads;
    if (model->target.devices > MAX_DEVICES)
        model->target.devices = MAX_DEVICES;
}

void model_free(struct model *model) {
    while (model->captures.count)
        capture_remove(model, model->captures.items);
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        while (model->live[kind])
            model_destroy(model, model->live[kind]);
    ARRAY_FREE(model->settings.list);
    ARRAY_FREE(model->captures);
    ARRAY_EACH (storage, model->shared)
        storage_unlink(*storage);
    ARRAY_FREE(model->shared);
    order_free(&model->order);
    ARRAY_FREE(model->in_flight);
    ARRAY_FREE(model->leftovers.ranges);
}

static bool uses_tainted_object(const struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        for (const struct object *object = call_object(call, *id); object; object = object->parent)
            if (object->tainted)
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

static void name_backlog(const struct model *model, struct call *call) {
    const struct timeline *stream = call->rule == RULE_CALLBACK ? call->stream : NULL;
    if (stream && clock_tick(&stream->done, stream->index) > clock_tick(&model->order.finished, stream->index) + 10000)
        call->rule = RULE_CALLBACK_BACKLOG;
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

/* A runtime keeps its own records of these, which the VMM calls would take for the program's. */
static bool names_special_memory(const struct call *call) {
    const struct object *memory = operation_get(call->op)->family == FAMILY_VMM ? call_object(call, ARG_ADDR) : NULL;
    return memory && (kind_get(memory->kind)->is_view || memory->kind == OBJECT_MANAGED_MEMORY);
}

/* Only the operations that need a recent runtime can lack a form, or have one with no output to make null. */
static enum skip find_lack(const struct model *model, const struct call *call) {
    unsigned needs = call_needs(call);
    if (needs & ~model->target.features)
        return SKIP_UNSUPPORTED;
    if (!((needs | operation_get(call->op)->needs) & FEATURE_RECENT) && !(call->via && call->null_output))
        return SKIP_NONE;
    const struct vendor_call *form = vendor_call_choose(call, model->target.vendor, model->target.version);
    if (!form)
        return SKIP_UNSUPPORTED;
    return call->null_output && !form->passes_output ? SKIP_UNBOUND : SKIP_NONE;
}

static void finish_by_roles(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    if (operation->makes)
        model_make(model, call, 0);
    if (operation->destroys)
        model_destroy(model, call_object(call, operation->destroys));
}

void model_judge(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    call->rule = call->null_output ? RULE_NULL_OUT : RULE_OK;
    call->wait_for_device = NO_DEVICE;
    call->trusted = !uses_tainted_object(call);
    call->skip = find_lack(model, call) ?: call->skip;
    if (!call->skip)
        (operation->judge ?: model_judge_by_roles)(model, call);
    if (names_special_memory(call))
        call->skip = SKIP_OCCUPIED;
    /* The runtime may have registered such memory, and would take the heap's next block there for it. */
    if (operation->host_only && operation->destroys == ARG_ADDR && !call->trusted)
        call->skip = SKIP_TAINTED;
    if (names_mapping_of_pool(model, call))
        call->rule = RULE_POOL_VMM;
    if (call->wait_for_device != NO_DEVICE && call_value(call, ARG_WAIT)) {
        call->wait_for_device = NO_DEVICE;
        call->rule = RULE_IN_USE;
    }
    if (model->captures.count && !call->skip)
        capture_judge(model, call);
    name_special_stream(model, call);
    name_backlog(model, call);
    if (model->threads > 1)
        race_list_uses(call, capture_safety_of(model, call));
    ARRAY_EACH (other, model->in_flight)
        if (race_between_calls(call, *other))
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
    if (model->threads > 1)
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
    if (object->kind == OBJECT_NODE && object->parent)
        object->parent->tainted = true;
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

void model_expect(const struct model *model, struct call *call) {
    call->expectation_count = 0;
    if (operation_get(call->op)->expect && takes_effect(call) && !call->captured)
        operation_get(call->op)->expect(model, call);
}

static void take_effect(struct model *model, struct call *call) {
    model_expect(model, call);
    call_review_results(call);
    (operation_get(call->op)->finish ?: finish_by_roles)(model, call);
}

/* Before HIP 7 each call sets the last error, and from then on only one that fails. A call of several steps, or one
 * that may be "not ready", leaves it in doubt. */
static void note_last_error(struct model *model, const struct call *call) {
    const struct operation *operation = operation_get(call->op);
    struct per_thread *state = &model->thread_states[call->thread];
    if (call->op == OP_LAST_ERROR || operation->family == FAMILY_CONTROL || (!call->status && !state->knows_last_error))
        return;
    state->used_graph = !call->status && (state->used_graph || operation->family == FAMILY_GRAPH);
    if (call->status) {
        state->knows_last_error = call->ruling.outcome == MUST_FAIL && !operation->host_only;
        state->last_error = call->status;
    } else if (model->target.version < 700 || operation->is_query || operation->resets ||
               call->ruling.outcome != MUST_SUCCEED) {
        state->knows_last_error = false;
    }
}

void model_finish(struct model *model, struct call *call) {
    for (size_t i = 0; i < model->in_flight.count; i++)
        if (model->in_flight.items[i] == call)
            ARRAY_REMOVE(model->in_flight, i, 1);
    shared_table_refresh(model);
    bool taints = !call->trusted || call->ruling.outcome >= UNSPECIFIED;
    call->trusted &= !model->undefined && !shared_table_has_lost(call_object(call, ARG_FD));
    note_last_error(model, call);
    call->breach = judge_status(call);
    if (taints && !rule_get(call->rule)->keeps_objects)
        taint_arguments(model, call);
    if (takes_effect(call) && call->status)
        undo_begin(model, call);
    else if (takes_effect(call) && call->captured)
        capture_take(model, call);
    else if (takes_effect(call))
        take_effect(model, call);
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

bool model_calls_function(const struct model *model, const struct call *call, const char *start) {
    const struct vendor_call *form = vendor_call_choose(call, model->target.vendor, model->target.version);
    return form && strncmp(form->api, start, strlen(start)) == 0;
}
