/* Stream capture, and the graphs that come of it. */
#include "lib/program/model/capture.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"

RULE(CAPTURE_OK) = {"capture.ok", "a stream that can capture", OK(HEADER), OK(CUDA), .distinct = true};
RULE(CAPTURE_MEMSET) = {
    "capture.memset", "a stream that is capturing",
    OK(HEADER),       OK(CUDA),
    .distinct = true, .formerly = {RULE_DATA, RULE_SHAPE_OK, RULE_SHAPE_SLICES, RULE_SHAPE_PINNED_MEMSET}};
RULE(CAPTURE_NULL) = {"capture.null-stream", "the null stream", FAIL(TESTS, ECAPTURE), FAIL(CUDA, 0)};
RULE(CAPTURE_TWICE) = {"capture.twice", "a stream that is capturing already", FAIL(TESTS, ESTATE), FAIL(CUDA, 0)};
RULE(CAPTURE_NONE) = {"capture.not-begun", "a stream that isn't capturing", FAIL(TESTS, ESTATE), FAIL(CUDA, 0)};
RULE(CAPTURE_UNSAFE) = {"capture.unsafe", "a capture open that it may break", UB, UB};

RULE(GRAPH_LAUNCH) = {"graph.launch", "a graph that hasn't run yet", OK(HEADER), OK(CUDA), .distinct = true};
RULE(GRAPH_RELAUNCH) = {"graph.relaunch", "a graph that has run before", OK(HEADER), OK(CUDA), .distinct = true};
RULE(GRAPH_BUSY) = {"graph.destroy-busy", "a graph whose launch was not waited for", OK(CUDA), OK(CUDA),
                    .distinct = true};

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
    model_make(model, call, 0)->nodes = capture->nodes;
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
    if (rule_ruling(step->rule, model->target.vendor, model->target.version).outcome != MUST_SUCCEED)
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
    struct object *exec = model_make(model, call, 0);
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

static void judge_destroy(struct model *model, struct call *call) {
    enum parameter_id graph = operation_get(call->op)->destroys;
    if (!call_may_use(call, graph))
        return;
    const struct clock *launches = call_object(call, graph)->recorded;
    call->rule = launches && !clock_covers(&model->order.finished, launches) ? RULE_GRAPH_BUSY : RULE_CAPTURE_OK;
}

/* clang-format off */

OPERATION(CAPTURE_BEGIN) = {
    "capture_begin", FAMILY_GRAPH, {ARG_STREAM, ARG_MODE},
    .begins_capture = true,
    HIP("hipStreamBeginCapture($stream, $mode)"),
    CUDA("cuStreamBeginCapture_v2($stream, $mode)"),
    .judge = judge_begin, .finish = finish_begin,
};

OPERATION(CAPTURE_END) = {
    "capture_end", FAMILY_GRAPH, {ARG_STREAM},
    .result = TYPE_GRAPH, .makes = OBJECT_GRAPH, .ends_capture = true,
    HIP("hipStreamEndCapture($stream, &@out)"),
    CUDA("cuStreamEndCapture($stream, &@out)"),
    .judge = judge_end, .finish = finish_end,
};

OPERATION(GRAPH_INSTANTIATE) = {
    "graph_instantiate", FAMILY_GRAPH, {ARG_GRAPH},
    .result = TYPE_EXEC, .makes = OBJECT_EXEC, .uses_nodes = true,
    HIP_FORMS({"hipGraphInstantiateWithFlags(&@out, $graph, 0)"},
              {"hipGraphInstantiate(&@out, $graph, NULL, NULL, 0)"},
              READ("hipGraphInstantiateWithFlags(&@out, $graph, _)"),
              READ("hipGraphInstantiate(&@out, $graph, _, _, _)")),
    CUDA("cuGraphInstantiateWithFlags(&@out, $graph, 0)"),
    .judge = judge_instantiate, .finish = finish_instantiate,
};

OPERATION(GRAPH_LAUNCH) = {
    "graph_launch", FAMILY_GRAPH, {ARG_EXEC, ARG_STREAM},
    .changes = ARG_EXEC, .uses_nodes = true,
    HIP("hipGraphLaunch($exec, $stream)"),
    CUDA("cuGraphLaunch($exec, $stream)"),
    .judge = judge_launch, .begin = begin_launch, .finish = finish_launch,
};

OPERATION(GRAPH_DESTROY) = {
    "graph_destroy", FAMILY_GRAPH, {ARG_GRAPH},
    .destroys = ARG_GRAPH,
    HIP("hipGraphDestroy($graph)"),
    CUDA("cuGraphDestroy($graph)"),
    .judge = judge_destroy,
};

OPERATION(EXEC_DESTROY) = {
    "exec_destroy", FAMILY_GRAPH, {ARG_EXEC},
    .destroys = ARG_EXEC,
    HIP("hipGraphExecDestroy($exec)"),
    CUDA("cuGraphExecDestroy($exec)"),
    .judge = judge_destroy,
};
