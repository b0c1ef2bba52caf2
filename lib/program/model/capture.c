#include "lib/program/model/capture.h"

#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"

struct indices *capture_frontier(const struct capture *capture, const struct timeline *stream) {
    ARRAY_EACH (member, capture->members)
        if (member->stream == stream)
            return &member->frontier;
    return NULL;
}

struct capture *capture_find(const struct model *model, const struct timeline *stream) {
    ARRAY_EACH (capture, model->captures)
        if (capture_frontier(capture, stream))
            return capture;
    return NULL;
}

struct capture *capture_of_graph(const struct model *model, uint64_t serial) {
    ARRAY_EACH (capture, model->captures)
        if (capture->graph->serial == serial)
            return capture;
    return NULL;
}

/* Every node leads to one with no edge out of it, so it is enough that the frontier has all of those. */
bool capture_is_joined(const struct capture *capture) {
    const struct nodes *nodes = &capture->graph->nodes;
    bool *is_covered = memory_new(nodes->list.count, sizeof *is_covered);
    bool is_joined = true;
    ARRAY_EACH (edge, nodes->edges)
        is_covered[edge->from] = true;
    ARRAY_EACH (index, capture->members.items->frontier.list)
        is_covered[*index] = true;
    for (size_t i = 0; i < nodes->list.count; i++)
        is_joined &= is_covered[i] || nodes->list.items[i].is_removed;
    free(is_covered);
    return is_joined;
}

void capture_remove(struct model *model, struct capture *capture) {
    if (!capture->graph->live)
        model_release_graph_memory(model, &capture->graph->nodes);
    if (!capture->graph->live)
        model_end_dependents(model, capture->graph);
    object_unlink(capture->argument.object);
    object_unlink(capture->graph);
    ARRAY_EACH (member, capture->members)
        ARRAY_FREE(member->frontier.list);
    ARRAY_FREE(capture->members);
    ARRAY_REMOVE(model->captures, (size_t)(capture - model->captures.items), 1);
}

/* Work that the runtime may do at once, or on the null stream, could wait for the capturing stream. */
static bool is_only_queued(const struct call *call) {
    ARRAY_EACH (span, call->spans)
        if (span->host_ordered)
            return false;
    return (operation_get(call->op)->queued || operation_get(call->op)->orders) && call->stream &&
           !call->stream->is_null;
}

enum capture_safety capture_safety_of(const struct model *model, const struct call *call) {
    const struct operation *operation = operation_get(call->op);
    if (operation->family == FAMILY_CONTROL || operation->begins_capture || operation->ends_capture ||
        call_is_on_host(call))
        return SAFE_IN_CAPTURE;
    if (call->stream && call->stream->is_null)
        return UNSAFE_IN_CAPTURE;
    if (operation->safety != SAFE_IF_ALLOWED)
        return is_only_queued(call) ? SAFE_IN_CAPTURE : operation->safety;
    return call->captured || model->thread_states[call->thread].capture_mode != CAPTURE_GLOBAL ? SAFE_IN_CAPTURE
                                                                                               : SAFE_IF_ALLOWED;
}

/* The rules of cuThreadExchangeStreamCaptureMode, which HIP's header repeats. */
static bool is_allowed(const struct model *model, const struct call *call) {
    unsigned mode = model->thread_states[call->thread].capture_mode;
    ARRAY_EACH (capture, model->captures) {
        bool is_own = capture->thread == call->thread;
        if (is_own ? mode != CAPTURE_RELAXED && capture->mode != CAPTURE_RELAXED
                   : mode == CAPTURE_GLOBAL && capture->mode == CAPTURE_GLOBAL)
            return false;
    }
    return true;
}

static bool is_shielded_by_mode(const struct model *model, const struct call *call) {
    ARRAY_EACH (capture, model->captures)
        if (capture->mode == CAPTURE_GLOBAL && model->thread_states[call->thread].capture_mode == CAPTURE_THREAD_LOCAL)
            return true;
    return false;
}

/* From 6.4, HIP makes a memset's packet once, when the graph is instantiated, which is another path than any other. */
static bool is_prepared_memset(const struct target *target, const struct call *call) {
    return target->vendor == VENDOR_HIP && target->version >= 604 && operation_takes(call->op, ARG_VALUE) &&
           operation_get(call->op)->family == FAMILY_COPY;
}

static enum rule_id rule_for_captured(const struct model *model, const struct call *call,
                                      const struct capture *capture) {
    const struct operation *operation = operation_get(call->op);
    const struct object *freed = call_object(call, operation->destroys);
    if (operation->makes || freed)
        return !freed || freed->kind == OBJECT_GRAPH_MEMORY ? RULE_CAPTURE_MEMORY : RULE_CAPTURE_UNSAFE;
    if (operation->orders && operation->changes && call_object(call, ARG_EVENT)->frontier.list.count &&
        !capture_frontier(capture, call->stream)->list.count)
        return RULE_CAPTURE_EVENT_AGAIN;
    if (operation->orders)
        return RULE_CAPTURE_FORK;
    if (call->via && model_calls_function(model, call, "hipDrv"))
        return RULE_CAPTURE_DRIVER_API;
    if (is_prepared_memset(&model->target, call))
        return RULE_CAPTURE_MEMSET;
    return capture->thread != call->thread ? RULE_CAPTURE_OTHER_THREAD : call->rule;
}

/* Nobody says which call then fails: this one, a later one that uses the address, or the launch. */
static bool allocates_too_much(const struct model *model, const struct call *call) {
    return operation_get(call->op)->makes && call_value(call, ARG_SIZE) > model->target.device_memory;
}

static void judge_captured(struct model *model, struct call *call, const struct capture *capture) {
    bool needs_recent =
        operation_get(call->op)->family != FAMILY_COPY && operation_get(call->op)->family != FAMILY_KERNEL;
    call->captured = true;
    call->capture = capture->graph->serial;
    if (model_finds_valid(model, call))
        call->rule = rule_for_captured(model, call, capture);
    call->wait_for_device = NO_DEVICE; /* that is for each launch to judge */
    /* What a check should find is fixed when it is made, and a graph's would differ from launch to launch. */
    if (operation_get(call->op)->checks || (needs_recent && !(model->target.features & FEATURE_RECENT)))
        call->skip = SKIP_UNSUPPORTED;
    else if (capture->graph->nodes.list.count == MAX_NODES || allocates_too_much(model, call))
        call->skip = SKIP_LIMIT;
}

/* A stream that waits for a captured event joins that capture. It may wait for no other while it is capturing. */
static bool is_in_capture(const struct model *model, const struct call *call, struct capture **capture) {
    const struct object *event = call_object(call, ARG_EVENT);
    *capture = capture_find(model, call->stream);
    if (!operation_get(call->op)->orders || operation_get(call->op)->changes || !event)
        return true;
    struct capture *own = *capture;
    *capture = capture_of_graph(model, event->capture);
    return (!own || own == *capture) && (!*capture || (*capture)->graph->device == call->device);
}

void capture_judge(struct model *model, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    struct capture *capture;
    bool is_sound = is_in_capture(model, call, &capture);
    bool is_safe = capture_safety_of(model, call) != UNSAFE_IN_CAPTURE;
    if (operation->family == FAMILY_VMM) {
        call->rule = rule_is_ordinary(call->rule) ? RULE_CAPTURE_VMM : call->rule;
    } else if (is_sound && capture && is_only_queued(call)) {
        judge_captured(model, call, capture);
    } else if (!is_sound || !is_safe ||
               (operation->safety == SAFE_IF_ALLOWED && (capture || !is_allowed(model, call)))) {
        call->rule = RULE_CAPTURE_UNSAFE;
        call->wait_for_device = NO_DEVICE;
    } else if (operation->safety == SAFE_IF_ALLOWED && !(model->target.features & FEATURE_RECENT)) {
        call->skip = SKIP_UNSUPPORTED;
    } else if (operation->safety == SAFE_IF_ALLOWED && model_finds_valid(model, call)) {
        call->rule = is_shielded_by_mode(model, call) ? RULE_CAPTURE_THREAD_LOCAL : RULE_CAPTURE_ALLOWED;
    } else if (capture) {
        call->capture = capture->graph->serial;
    }
    const struct object *event = call_object(call, ARG_EVENT);
    if (event && !event->capture && event->recorded_on && capture_find(model, event->recorded_on) &&
        (operation->orders ? !operation->changes : call->rule == RULE_CAPTURE_ALLOWED) &&
        model_finds_valid(model, call))
        call->rule = RULE_CAPTURE_EARLIER_EVENT;
    /* The worker's own wait would break the capture. */
    if (call->wait_for_device != NO_DEVICE)
        call->skip = SKIP_OCCUPIED;
}

void capture_make_memory(struct model *model, struct call *call, struct node *node) {
    struct object *memory = model_new_object(model, call, OBJECT_GRAPH_MEMORY);
    memory->size = node_value(node, ARG_SIZE);
    memory->storage = storage_new(memory->size);
    memory->graphs = 1;
    model->device_bytes += memory->size;
    model->leftovers.pool_reserves = model->target.vendor == VENDOR_HIP;
    model_revive(model, memory);
    node->memory = memory;
}

void capture_note_destroyed(struct model *model, const struct object *event) {
    struct capture *capture = capture_of_graph(model, event->last_capture);
    if (capture && !capture->suspect)
        capture->suspect = RULE_CAPTURE_EVENT_GONE;
}

/* The stream that began the capture has the index 0, and is no part of a circle of forked ones. */
static void note_wait(struct capture *capture, size_t waiter, size_t awaited) {
    struct capturing_stream *members = capture->members.items;
    if (!waiter || !awaited || waiter >= 64 || awaited >= 64)
        return;
    uint64_t gained = members[awaited].awaited | UINT64_C(1) << awaited;
    for (size_t i = 1; i < capture->members.count; i++)
        if (i == waiter || members[i].awaited >> waiter & 1)
            members[i].awaited |= gained;
    if (gained >> waiter & 1)
        capture->suspect = RULE_CAPTURE_MUTUAL;
}

static void take_order(struct capture *capture, const struct call *call) {
    struct object *event = call_object(call, ARG_EVENT);
    if (!capture_frontier(capture, call->stream))
        *ARRAY_PUSH(capture->members) = (struct capturing_stream){call->stream};
    uint32_t member = 0;
    while (capture->members.items[member].stream != call->stream)
        member++;
    struct indices *frontier = &capture->members.items[member].frontier;
    if (!operation_get(call->op)->changes) {
        note_wait(capture, member, event->index);
        indices_join(frontier, &event->frontier);
        return;
    }
    event->capture = event->last_capture = capture->graph->serial;
    event->index = member;
    event->frontier.list.count = 0;
    indices_join(&event->frontier, frontier);
}

void capture_take(struct model *model, struct call *call) {
    struct capture *capture = capture_of_graph(model, call->capture);
    if (!capture)
        return; /* another thread raced with it */
    if (operation_get(call->op)->orders) {
        take_order(capture, call);
        return;
    }
    struct nodes *nodes = &capture->graph->nodes;
    struct indices *frontier = capture_frontier(capture, call->stream);
    struct node node = node_of_call(call, call->op);
    if (operation_get(call->op)->makes) {
        capture_make_memory(model, call, &node);
        call->made = object_link(node.memory);
    }
    uint32_t index = nodes_add(nodes, node);
    if (call->rule == RULE_CAPTURE_DRIVER_API)
        nodes->suspect = call->rule;
    nodes->is_opaque |= operation_takes(call->op, ARG_WIDTH);
    ARRAY_EACH (earlier, frontier->list)
        *ARRAY_PUSH(nodes->edges) = (struct edge){*earlier, index};
    frontier->list.count = 0;
    indices_add(frontier, index);
}
