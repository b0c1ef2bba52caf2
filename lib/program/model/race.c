#include "lib/program/model/call.h"

static void add_use(struct call *call, enum used what, uint64_t id, bool changes) {
    ARRAY_EACH (use, call->uses.list)
        if (use->what == what && use->id == id && use->changes == changes && !use->first && use->last == UINT64_MAX)
            return;
    *ARRAY_PUSH(call->uses.list) = (struct use){what, id, changes, 0, UINT64_MAX};
}

static void add_peer_access(struct call *call, uint64_t peer, bool changes) {
    add_use(call, USED_PEER_ACCESS, peer * MAX_DEVICES + (uint64_t)call->device, changes);
}

/* Calls on separate parts of a reservation are independent. */
static void add_part(struct call *call, enum parameter_id side, bool changes) {
    uint64_t first = call_value(call, side);
    uint64_t extent = shape_extent(call_shape(call, side));
    uint64_t last = first + (extent ? extent - 1 : 0);
    *ARRAY_PUSH(call->uses.list) =
        (struct use){USED_OBJECT, call_object(call, side)->serial, changes, first, last < first ? UINT64_MAX : last};
}

static bool is_peers_memory(const struct call *call, const struct object *object) {
    return object->kind == OBJECT_DEVICE_MEMORY && object->device != call->device;
}

/* NOLINTNEXTLINE(misc-no-recursion): child graphs nest only so deep */
static void add_nodes(struct call *call, const struct object *graph) {
    ARRAY_EACH (node, graph->nodes.list) {
        const struct operation *work = operation_get(node->op);
        if (node->child)
            add_nodes(call, node->child);
        if (node->memory)
            add_use(call, USED_OBJECT, node->memory->serial, true);
        for (size_t i = 0; work->parameters[i]; i++) {
            const struct object *object = node->objects[i];
            if (!object)
                continue;
            add_use(call, USED_OBJECT, object->serial,
                    work->parameters[i] == work->changes || work->parameters[i] == work->destroys);
            if (object->parent)
                add_use(call, USED_OBJECT, object->parent->serial, false);
            if (is_peers_memory(call, object))
                add_peer_access(call, (uint64_t)object->device, false);
        }
    }
}

static void add_captures(struct call *call, enum capture_safety safety) {
    const struct object *stream = call_object(call, ARG_STREAM);
    if (safety != SAFE_IN_CAPTURE)
        add_use(call, USED_CAPTURES, safety, false);
    if (call->capture)
        add_use(call, USED_OBJECT, call->capture, true);
    if (stream && (call->capture || operation_get(call->op)->begins_capture))
        add_use(call, USED_OBJECT, stream->serial, true);
    if (!operation_get(call->op)->begins_capture)
        return;
    *ARRAY_PUSH(call->uses.list) = (struct use){USED_CAPTURES, UNSAFE_IN_CAPTURE, true, call->thread, call->thread};
    if (call_value(call, ARG_MODE) == CAPTURE_GLOBAL)
        *ARRAY_PUSH(call->uses.list) = (struct use){USED_CAPTURES, SAFE_IF_ALLOWED, true, call->thread, call->thread};
}

void race_list_uses(struct call *call, enum capture_safety safety) {
    const struct operation *operation = operation_get(call->op);
    call->uses.list.count = 0;
    if (operation->family != FAMILY_CONTROL || call->op == OP_CLEAN_UP)
        add_use(call, USED_PROCESS, 0, call->op == OP_CLEAN_UP);
    add_captures(call, safety);
    if (operation->sets_peer_access)
        add_peer_access(call, call_value(call, ARG_PEER), true);
    for (const enum parameter_id *id = operation->parameters; *id; id++) {
        const struct object *object = call_object(call, *id);
        if (!object)
            continue;
        if (object->kind == OBJECT_RESERVATION && *id != operation->destroys)
            add_part(call, *id, *id == operation->changes);
        else
            add_use(call, USED_OBJECT, object->serial, *id == operation->destroys || *id == operation->changes);
        /* No two threads may be in one graph at once. */
        if (object->parent || object->kind == OBJECT_GRAPH || object->kind == OBJECT_EXEC)
            add_use(call, USED_OBJECT, (object->parent ?: object)->serial,
                    !object->parent || object->kind == OBJECT_NODE);
        if (call->rule == RULE_PEER_DATA && is_peers_memory(call, object))
            add_peer_access(call, (uint64_t)object->device, false);
        if (operation->uses_nodes)
            add_nodes(call, object);
    }
}

bool race_between_uses(const struct use *one, const struct use *other) {
    return (one->changes || other->changes) && one->what == other->what && one->id == other->id &&
           one->first <= other->last && other->first <= one->last;
}

bool race_between_calls(const struct call *one, const struct call *other) {
    ARRAY_EACH (own, one->uses.list)
        ARRAY_EACH (theirs, other->uses.list)
            if (race_between_uses(own, theirs))
                return true;
    return false;
}
