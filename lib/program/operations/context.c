/* What acts on a whole process or device: contexts, a reset, and fork. In HIP a context is another name for a device.
 * A new context of CUDA's would have none of the program's objects, so there are no forms for it. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(CONTEXT_OK) = {"context.current", "a context of the current device", OK(TESTS), OK(CUDA), .distinct = true};
RULE(RESET_OK) = {"reset.idle", "a device that is idle", OK(TESTS), OK(CUDA), .distinct = true};
RULE(RESET_GRAPH_MEMORY) = {"reset.graph-memory", "a device on which a graph has an allocation node", OK(CUDA),
                            OK(CUDA), .distinct = true};
RULE(FORK_OK) = {"fork.child-exits", "a child that ends at once", OK(CUDA), OK(CUDA), .distinct = true};

PARAMETER(CONTEXT) = {"context", TYPE_CONTEXT};

/* The model doesn't follow a change of device through the stack, nor the end of a context that is on it. */
static void judge_context(struct model *model, struct call *call) {
    const struct object *context = call_object(call, ARG_CONTEXT);
    unsigned depth = model->thread_states[call->thread].contexts;
    if (!model_judge_as(model, call, RULE_CONTEXT_OK))
        return;
    if ((context && context->device != call->device && call->origin == ORIGIN_PROGRAM) ||
        (operation_takes(call->op, ARG_DEVICE) && call_value(call, ARG_DEVICE) != (uint64_t)call->device) ||
        (call->op == OP_CONTEXT_POP && !depth))
        call->skip = SKIP_OCCUPIED;
}

static void finish_context(struct model *model, struct call *call) {
    unsigned *depth = &model->thread_states[call->thread].contexts;
    if (operation_get(call->op)->makes)
        model_make(model, call, 0);
    if (operation_get(call->op)->destroys)
        model_destroy(model, call_object(call, ARG_CONTEXT));
    if (call->op == OP_CONTEXT_SET)
        *depth += !*depth;
    else if (operation_get(call->op)->makes || call->op == OP_CONTEXT_PUSH)
        ++*depth;
    else
        *depth -= *depth > 0;
    /* A new context sets the device's flags. */
    model->settings.list.count = 0;
}

/* Nobody says whether a graph outlasts a reset, so it is never used again. */
static bool is_of_graph(enum object_kind kind) {
    return kind == OBJECT_GRAPH || kind == OBJECT_NODE || kind == OBJECT_GRAPH_MEMORY;
}

/* A reset ends these. With any other object alive but a graph, or with another thread or device, it is skipped. */
static bool can_end_by_reset(const struct object *object, int device) {
    enum object_kind kind = object->kind;
    return !object->tainted && !object->imported && (!object->storage || !object->storage->is_exported) &&
           (kind == OBJECT_PAGEABLE_MEMORY
                ? !object->registered.size
                : object->device == device &&
                      (kind == OBJECT_STREAM || kind == OBJECT_EVENT || kind == OBJECT_DEVICE_MEMORY ||
                       kind == OBJECT_PINNED_MEMORY || kind == OBJECT_POOL_MEMORY));
}

static void judge_reset(struct model *model, struct call *call) {
    call->rule = model->live[OBJECT_GRAPH_MEMORY] ? RULE_RESET_GRAPH_MEMORY : RULE_RESET_OK;
    call->wait_for_device = model_busy_device(model);
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        for (const struct object *object = model->live[kind]; object; object = object->next)
            if (!can_end_by_reset(object, call->device) && (!is_of_graph(kind) || object->is_backed))
                call->skip = SKIP_OCCUPIED;
    if (model->threads > 1 || model->target.devices > 1 || model->tainted || model->leftovers.has_objects ||
        model->captures.count)
        call->skip = SKIP_OCCUPIED;
}

static void finish_reset(struct model *model, struct call *call) {
    for (struct object *stream = model->live[OBJECT_STREAM]; stream; stream = stream->next)
        stream->timeline->destroyed = true;
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
        for (struct object *object = model->live[kind]; object && is_of_graph(kind); object = object->next)
            object->tainted = model->tainted = true;
        while (kind != OBJECT_PAGEABLE_MEMORY && !is_of_graph(kind) && model->live[kind])
            (kind_get(kind)->memory ? model_free_memory : model_destroy)(model, model->live[kind]);
    }
    model->pools[call->device] = (struct pool){0};
    model->settings.list.count = 0;
}

static void judge_fork(struct model *model, struct call *call) {
    model_judge_as(model, call, RULE_FORK_OK);
}

/* clang-format off */
#define ON_CONTEXT(...) FAMILY_DEVICE, {__VA_ARGS__}, FEATURE_RECENT, .replays_on_old = true, .judge = judge_context

OPERATION(CONTEXT_CREATE) = {
    "context_create", ON_CONTEXT(ARG_DEVICE), .result = TYPE_CONTEXT, .makes = OBJECT_CONTEXT,
    HIP_FORMS({"hipCtxCreate(&@out, 0, $device)"}, READ("hipCtxCreate(&@out, _, $device)")),
    MOVES({1, RULE_CONTEXT_OK, .script = "$t = context_create device=@;<context_set context=$t;|context_push context=$t;context_pop;|"
           "context_pop;context_push context=$t;>get_device;$d = malloc size=#;fill addr=$d size=# seed=!~;check addr=$d size=#~;"
           "stream_sync~;free addr=$d;context_destroy context=$t;"}),
    .finish = finish_context,
};

OPERATION(CONTEXT_DESTROY) = {
    "context_destroy", ON_CONTEXT(ARG_CONTEXT), .destroys = ARG_CONTEXT, HIP("hipCtxDestroy($context)"), .finish = finish_context,
};

OPERATION(CONTEXT_SET) = {"context_set", ON_CONTEXT(ARG_CONTEXT), HIP("hipCtxSetCurrent($context)"), .finish = finish_context};
OPERATION(CONTEXT_PUSH) = {"context_push", ON_CONTEXT(ARG_CONTEXT), HIP("hipCtxPushCurrent($context)"), .finish = finish_context};
OPERATION(CONTEXT_POP) = {"context_pop", ON_CONTEXT(ARG_NONE), HIP("hipCtxPopCurrent(&@own_context)"), .finish = finish_context};

/* It takes a reference to the device's own context, and gives it back. */
OPERATION(CONTEXT_BORROW) = {
    "context_borrow", ON_CONTEXT(ARG_DEVICE),
    HIP_FORMS({"hipDevicePrimaryCtxRetain(&@own_context, $device) ?: hipDevicePrimaryCtxRelease($device)"}, {"hipCtxGetCurrent(&@own_context)"},
              READ("hipDevicePrimaryCtxRetain(_, $device)")),
    CUDA("cuDevicePrimaryCtxRetain(&@own_context, $device) ?: cuDevicePrimaryCtxRelease_v2($device)"),
    MOVES({2, RULE_CONTEXT_OK}),
};

OPERATION(DEVICE_RESET) = {
    "device_reset", FAMILY_DEVICE, {ARG_NONE}, FEATURE_RECENT | FEATURE_RESET, .resets = true,
    HIP_FORMS({"reset_device()", .api = "hipDeviceReset"}, READ("hipDeviceReset()")),
    .judge = judge_reset, .finish = finish_reset,
};

#define AROUND_FORK(allocate, free) \
    "$d = malloc size=#;$m = " allocate " size=#;fill addr=$d size=# seed=!~;{fork;|copy_async dst=$m src=$d size=#~;}" \
    "stream_sync~;check addr=$m size=#~;stream_sync~;free addr=$d;" free " addr=$m;"

OPERATION(FORK) = {
    "fork", FAMILY_DEVICE, {ARG_NONE}, FEATURE_RECENT, .host_only = true,
    BOTH("fork_and_wait()"),
    MOVES({1, RULE_FORK_OK, .script = "<" AROUND_FORK("host_alloc", "host_free") "|" AROUND_FORK("pageable_alloc", "pageable_free") ">"}),
    .judge = judge_fork,
};
