/* Stream capture, and the graphs that come of it. */
#include "lib/program/model/capture.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/tables.h"

/* The model holds each span of a launch against the others. */
enum { MAX_SPANS = 2048 };

static void judge_begin(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (call->stream)
        call->rule = call->stream->is_null               ? RULE_CAPTURE_NULL
                     : capture_find(model, call->stream) ? RULE_CAPTURE_TWICE
                     : call_value(call, ARG_MODE) > 2    ? RULE_BAD_FLAGS
                                                         : RULE_CAPTURE_OK;
}

static void finish_begin(struct model *model, struct call *call) {
    object_link(call_object(call, ARG_STREAM));
    *ARRAY_PUSH(model->captures) = (struct capture){call->stream, call->arguments[ARG_STREAM], call->thread};
}

static void judge_end(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    const struct capture *capture = capture_find(model, call->stream);
    if (call->stream)
        call->rule = !capture                                               ? RULE_CAPTURE_NONE
                     : capture->thread != call->thread || call->null_output ? RULE_CAPTURE_UNSAFE
                                                                            : RULE_CAPTURE_OK;
}

static void finish_end(struct model *model, struct call *call) {
    struct capture *capture = capture_find(model, call->stream);
    if (!capture)
        return; /* another thread raced with it */
    model_make(model, call, OBJECT_GRAPH, 0)->nodes = capture->nodes;
    capture->nodes = (struct nodes){0};
    capture_remove(model, capture);
}

/* Judges a node as if it were called now, on the call's stream, and gives the call its spans. */
static void judge_node(struct model *model, struct call *call, const struct node *node, struct call *step) {
    const enum parameter_id *parameters = operation_get(node->op)->parameters;
    call_reset(step, node->op);
    step->tag = node->tag;
    step->wait_for_device = NO_DEVICE;
    for (size_t i = 0; parameters[i]; i++) {
        struct operand own = {node->values[i], node->objects[i]};
        step->arguments[parameters[i]] = parameters[i] == ARG_STREAM ? call->arguments[ARG_STREAM] : own;
        object_link(call_object(step, parameters[i]));
    }
    operation_get(node->op)->judge(model, step);
    if (rule_ruling(step->rule, model->target.vendor, 0).outcome != MUST_SUCCEED)
        call->rule = step->rule;
    call->skip = step->skip ? step->skip : call->skip;
    if (step->wait_for_device != NO_DEVICE && call->op == OP_GRAPH_LAUNCH)
        call->wait_for_device = step->wait_for_device;
    ARRAY_EACH (span, step->spans)
        *ARRAY_PUSH(call->spans) = *span;
    step->spans.count = 0;
}

static void judge_nodes(struct model *model, struct call *call, const struct object *graph) {
    struct call *step = memory_new(1, sizeof *step);
    step->device = call->device;
    step->thread = call->thread;
    spans_clear(call);
    if (graph->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    ARRAY_EACH (node, graph->nodes.list)
        if (call->spans.count <= MAX_SPANS)
            judge_node(model, call, node, step);
    if (call->spans.count > MAX_SPANS)
        call->skip = SKIP_LIMIT;
    call_free(step);
    free(step);
}

/* A runtime may look at a graph's memory as early as this. */
static void judge_instantiate(struct model *model, struct call *call) {
    if (!call->null_output)
        call->rule = RULE_CAPTURE_OK;
    if (call_may_use(call, ARG_GRAPH))
        judge_nodes(model, call, call_object(call, ARG_GRAPH));
    spans_clear(call);
}

static void finish_instantiate(struct model *model, struct call *call) {
    struct object *exec = model_make(model, call, OBJECT_EXEC, 0);
    exec->recorded = memory_new(1, sizeof *exec->recorded);
    ARRAY_EACH (node, call_object(call, ARG_GRAPH)->nodes.list) {
        *ARRAY_PUSH(exec->nodes.list) = *node;
        for (size_t i = 0; i < MAX_ARGUMENTS; i++)
            object_link(node->objects[i]);
    }
}

static void judge_launch(struct model *model, struct call *call) {
    if (!call_may_use(call, ARG_EXEC))
        return;
    call->rule = call_object(call, ARG_EXEC)->used ? RULE_GRAPH_RELAUNCH : RULE_GRAPH_LAUNCH;
    call->stream = model_stream(model, call);
    judge_nodes(model, call, call_object(call, ARG_EXEC));
}

/* An empty graph need not be work, which the null stream and blocking streams would wait for. */
static void begin_launch(struct model *model, struct call *call) {
    if (call_object(call, ARG_EXEC)->nodes.list.count) {
        work_begin(model, call);
        return;
    }
    order_begin_mark(call->stream, &call->clock);
    work_begin_ordered(model, call);
}

static void finish_launch(struct model *model, struct call *call) {
    work_finish(model, call);
    clock_advance(call_object(call, ARG_EXEC)->recorded, call->stream->index, call->tick);
}

static struct object *destroyed_by(const struct call *call) {
    return call_object(call, operation_get(call->op)->parameters[0]);
}

static void judge_destroy(struct model *model, struct call *call) {
    if (!call_may_use(call, operation_get(call->op)->parameters[0]))
        return;
    const struct clock *launches = destroyed_by(call)->recorded;
    call->rule = launches && !clock_covers(&model->order.finished, launches) ? RULE_GRAPH_BUSY : RULE_CAPTURE_OK;
}

static void finish_destroy(struct model *model, struct call *call) {
    model_destroy(model, destroyed_by(call));
}

#define DESTROYER(name, parameter)                                                                                     \
    { name, FAMILY_GRAPH, TYPE_NONE, {parameter}, .changes = true, .judge = judge_destroy, .finish = finish_destroy }

const struct operation graph_operations[OP_COUNT] = {
    [OP_CAPTURE_BEGIN] = {"capture_begin",
                          FAMILY_GRAPH,
                          TYPE_NONE,
                          {ARG_STREAM, ARG_MODE},
                          .judge = judge_begin,
                          .finish = finish_begin},
    [OP_CAPTURE_END] =
        {"capture_end", FAMILY_GRAPH, TYPE_GRAPH, {ARG_STREAM}, .judge = judge_end, .finish = finish_end},
    [OP_GRAPH_INSTANTIATE] = {"graph_instantiate",
                              FAMILY_GRAPH,
                              TYPE_EXEC,
                              {ARG_GRAPH},
                              .judge = judge_instantiate,
                              .finish = finish_instantiate},
    [OP_GRAPH_LAUNCH] = {"graph_launch",
                         FAMILY_GRAPH,
                         TYPE_NONE,
                         {ARG_EXEC, ARG_STREAM},
                         .changes = true,
                         .judge = judge_launch,
                         .begin = begin_launch,
                         .finish = finish_launch},
    [OP_GRAPH_DESTROY] = DESTROYER("graph_destroy", ARG_GRAPH),
    [OP_EXEC_DESTROY] = DESTROYER("exec_destroy", ARG_EXEC),
};
