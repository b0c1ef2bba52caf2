/* Beginning, steering and ending the capture of streams. model/capture.h says what a capture means for other calls. */
#include "lib/program/model/capture.h"

#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"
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
RULE(CAPTURE_FORK) = {"capture.fork", "an event that orders the streams of a capture", OK(TESTS), OK(CUDA),
                      .distinct = true};
RULE(CAPTURE_JOINED) = {"capture.joined", "a capture whose other streams have all been joined", OK(TESTS), OK(CUDA),
                        .distinct = true};
RULE(CAPTURE_MUTUAL) = {"capture.mutual-wait", "a capture in which forked streams have waited for each other", OK(CUDA),
                        OK(CUDA), .distinct = true};
RULE(CAPTURE_EVENT_GONE) = {"capture.event-destroyed", "an event that is destroyed before the end of its capture",
                            OK(CUDA), OK(CUDA), .distinct = true};
RULE(CAPTURE_EVENT_AGAIN) = {"capture.event-again",
                             "an event that followed captured work, recorded again where none precedes it", OK(HEADER),
                             OK(CUDA), .distinct = true};
RULE(CAPTURE_DRIVER_API) = {"capture.driver-api", "work that is captured from a function whose name starts with hipDrv",
                            OK(HEADER), OK(CUDA), .distinct = true};
RULE(CAPTURE_THREAD_LOCAL) = {"capture.thread-local",
                              "a thread in thread-local mode, while another captures in global mode", OK(CUDA),
                              OK(CUDA), .distinct = true};
RULE(CAPTURE_EARLIER_EVENT) = {"capture.earlier-event", "an event that was recorded before its stream began to capture",
                               OK(CUDA), OK(CUDA), .distinct = true};
RULE(CAPTURE_UNJOINED) = {"capture.unjoined", "a capture that has work which its stream doesn't follow", UB, UB};
RULE(CAPTURE_OTHER_THREAD) = {"capture.other-thread", "a capture that another thread began", OK(TESTS), OK(CUDA),
                              .distinct = true};
RULE(CAPTURE_ALLOWED) = {"capture.allowed", "a capture open whose mode, or the thread's, allows the call", OK(CUDA),
                         OK(CUDA), .distinct = true};
RULE(CAPTURE_MEMORY) = {"capture.memory", "memory that a capture allocates or frees", OK(TESTS), OK(CUDA),
                        .distinct = true};
RULE(CAPTURE_INTO) = {"capture.into-graph", "a graph that exists already", OK(TESTS), OK(CUDA), .distinct = true};
RULE(CAPTURE_STEERED) = {"capture.dependencies", "the graph or the dependencies of an open capture", OK(TESTS),
                         OK(CUDA), .distinct = true};
RULE(CAPTURE_MODE) = {"capture.mode", "a thread's mode of capture", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(REPLACES) = {"replace", TYPE_NUMBER, .optional = true, .narrow = true, KEYWORDS({"no", 0}, {"yes", 1})};

static void judge_begin(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (!call->stream)
        return;
    if (call->stream->is_null)
        call->rule = RULE_CAPTURE_NULL;
    else if (capture_find(model, call->stream))
        call->rule = RULE_CAPTURE_TWICE;
    else
        call->rule = call_value(call, ARG_MODE) > CAPTURE_RELAXED ? RULE_BAD_FLAGS : RULE_CAPTURE_OK;
}

static void judge_begin_into(struct model *model, struct call *call) {
    const struct object *graph = call_object(call, ARG_GRAPH), *node = call_object(call, ARG_AFTER_NODE);
    judge_begin(model, call);
    if (call->rule != RULE_CAPTURE_OK || !call_may_use(call, ARG_GRAPH) ||
        (node && !call_may_use(call, ARG_AFTER_NODE)))
        return;
    call->rule =
        capture_of_graph(model, graph->serial) || (node && node->parent != graph) || graph->device != call->device
            ? RULE_CAPTURE_UNSAFE
            : RULE_CAPTURE_INTO;
    if (!call->trusted)
        call->skip = SKIP_TAINTED;
}

static void finish_begin(struct model *model, struct call *call) {
    struct object *graph = object_link(call_object(call, ARG_GRAPH)) ?: model_new_object(model, call, OBJECT_GRAPH);
    struct capture *capture = ARRAY_PUSH(model->captures);
    object_link(call_object(call, ARG_STREAM));
    *capture = (struct capture){graph, call->arguments[ARG_STREAM], call->thread, (unsigned)call_value(call, ARG_MODE)};
    *ARRAY_PUSH(capture->members) = (struct capturing_stream){call->stream};
    if (call_object(call, ARG_AFTER_NODE))
        indices_add(&capture->members.items->frontier, call_object(call, ARG_AFTER_NODE)->index);
}

static void judge_end(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    const struct capture *capture = capture_find(model, call->stream);
    if (!call->stream)
        return;
    if (!capture)
        call->rule = RULE_CAPTURE_NONE;
    else if (call->null_output || capture->members.items->stream != call->stream ||
             (capture->thread != call->thread && capture->mode != CAPTURE_RELAXED))
        call->rule = RULE_CAPTURE_UNSAFE;
    else if (!capture_is_joined(capture))
        call->rule = RULE_CAPTURE_UNJOINED;
    else if (capture->suspect)
        call->rule = capture->suspect;
    else if (capture->thread != call->thread)
        call->rule = RULE_CAPTURE_OTHER_THREAD;
    else
        call->rule = capture->members.count > 1 ? RULE_CAPTURE_JOINED : RULE_CAPTURE_OK;
}

/* The program may have the graph already. */
static void hand_over_graph(struct model *model, struct call *call, struct object *graph) {
    if (!call->result)
        call_complain(call, "it returned null");
    graph->value = call->result;
    model_revive(model, graph);
    call->made = object_link(graph);
}

/* HIP adds an empty node to a capture that ends with several. */
static void finish_end(struct model *model, struct call *call) {
    struct capture *capture = capture_find(model, call->stream);
    if (!capture)
        return; /* another thread raced with it */
    capture->graph->nodes.is_opaque |= capture->members.count > 1 || capture->members.items->frontier.list.count > 1;
    hand_over_graph(model, call, capture->graph);
    capture_remove(model, capture);
}

/* Null, with the call skipped or its rule set, if the stream isn't capturing. */
static const struct capture *judge_open(struct model *model, struct call *call) {
    bool is_valid = model_judge_as(model, call, RULE_CAPTURE_STEERED);
    const struct capture *capture = capture_find(model, call->stream);
    if (call->stream && !capture)
        call->skip = SKIP_UNBOUND;
    return is_valid ? capture : NULL;
}

static void judge_any(struct model *model, struct call *call) {
    judge_open(model, call);
}

static void finish_graph(struct model *model, struct call *call) {
    hand_over_graph(model, call, capture_find(model, call->stream)->graph);
}

static void judge_depend(struct model *model, struct call *call) {
    const struct capture *capture = judge_open(model, call);
    if (capture && (call_object(call, ARG_NODE)->parent != capture->graph || call_value(call, ARG_REPLACES) > 1))
        call->rule = RULE_CAPTURE_UNSAFE;
}

static void finish_depend(struct model *model, struct call *call) {
    struct indices *frontier = capture_frontier(capture_find(model, call->stream), call->stream);
    if (call_value(call, ARG_REPLACES))
        frontier->list.count = 0;
    indices_add(frontier, call_object(call, ARG_NODE)->index);
}

/* The program can name a dependency only if there is just one. */
static void judge_last_node(struct model *model, struct call *call) {
    const struct capture *capture = judge_open(model, call);
    if (capture && (capture_frontier(capture, call->stream)->list.count != 1 || capture->graph->nodes.is_opaque))
        call->skip = SKIP_UNBOUND;
}

static void finish_last_node(struct model *model, struct call *call) {
    const struct capture *capture = capture_find(model, call->stream);
    model_make_dependent(model, call, capture->graph, 0)->index = *capture_frontier(capture, call->stream)->list.items;
}

static void judge_join(struct model *model, struct call *call) {
    const struct capture *capture = judge_open(model, call);
    if (capture && !nodes_count(&capture->graph->nodes))
        call->skip = SKIP_UNBOUND;
}

static void finish_join(struct model *model, struct call *call) {
    const struct capture *capture = capture_find(model, call->stream);
    struct indices *frontier = capture_frontier(capture, call->stream);
    frontier->list.count = 0;
    for (uint32_t i = 0; i < capture->graph->nodes.list.count; i++)
        if (!capture->graph->nodes.list.items[i].is_removed)
            *ARRAY_PUSH(frontier->list) = i;
    capture->graph->nodes.is_opaque = true;
}

static void judge_mode(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_CAPTURE_MODE) && call_value(call, ARG_MODE) > CAPTURE_RELAXED)
        call->rule = RULE_BAD_FLAGS;
    if (call->null_output)
        call->skip = SKIP_UNBOUND;
}

static void expect_mode(const struct model *model, struct call *call) {
    call_expect(call,
                (struct expectation){"the former mode", IS_EQUAL, model->thread_states[call->thread].capture_mode});
}

static void finish_mode(struct model *model, struct call *call) {
    model->thread_states[call->thread].capture_mode = (unsigned)call_value(call, ARG_MODE);
}

/* Only the first thread outlives a program. */
static bool restore_mode(const struct model *model, int device, struct call *call) {
    return !device && model->thread_states[call->thread].capture_mode != CAPTURE_GLOBAL;
}

/* clang-format off */
#define COPIES "copy_async dst=$e src=$d size=# stream=$s;"
#define CAPTURES(calls) \
    "$s = stream_create< flags=nonblocking|>;$d = malloc size=#;$e = malloc size=#;$b = host_alloc size=8;fill addr=$d size=# seed=! stream=$s;" \
    calls "$x = graph_instantiate graph=$g;{graph_destroy graph=$g;|graph_launch exec=$x stream=$s;}check addr=$e size=# stream=$s;" \
    "check addr=$b size=8 stream=$s;stream_sync stream=$s;{exec_destroy exec=$x;|stream_destroy stream=$s;|free addr=$d;free addr=$e;host_free addr=$b;}"

OPERATION(CAPTURE_BEGIN) = {
    "capture_begin", FAMILY_GRAPH, {ARG_STREAM, ARG_MODE},
    .begins_capture = true,
    HIP_FORMS({"hipStreamBeginCapture($stream, $mode)"}, SPT("hipStreamBeginCapture_spt($stream, $mode)")),
    CUDA("cuStreamBeginCapture_v2($stream, $mode)"),
    .judge = judge_begin, .finish = finish_begin,
};

OPERATION(CAPTURE_BEGIN_INTO) = {
    "capture_begin_into", FAMILY_GRAPH, {ARG_STREAM, ARG_GRAPH, ARG_AFTER_NODE, ARG_MODE}, FEATURE_RECENT,
    .begins_capture = true,
    HIP("hipStreamBeginCaptureToGraph($stream, $graph, $after ? (hipGraphNode_t[]){$after} : NULL, NULL, $dependencies, $mode)"),
    CUDA("cuStreamBeginCaptureToGraph($stream, $graph, $after ? (CUgraphNode[]){$after} : NULL, NULL, $dependencies, $mode)"),
    MOVES({1, RULE_CAPTURE_INTO, .needs_one_thread = true, .script = CAPTURES("$g = graph_create;"
           "$k = memset_node addr=$d size=# value=4 graph=$g;capture_begin_into stream=$s graph=$g after=$k< mode=relaxed|>;" COPIES
           "$h = capture_end stream=$s;")}),
    .judge = judge_begin_into, .finish = finish_begin,
};

OPERATION(CAPTURE_END) = {
    "capture_end", FAMILY_GRAPH, {ARG_STREAM},
    .result = TYPE_GRAPH, .makes = OBJECT_GRAPH, .ends_capture = true,
    HIP_FORMS({"hipStreamEndCapture($stream, &@out)"}, SPT("hipStreamEndCapture_spt($stream, &@out)")),
    CUDA("cuStreamEndCapture($stream, &@out)"),
    .judge = judge_end, .finish = finish_end,
};

#define STEERS FEATURE_RECENT, .safety = SAFE_IN_CAPTURE
#define HIP_INFO(rest) "hipStreamGetCaptureInfo_v2($stream, &@capture_status, NULL, " rest ")"
#define CUDA_INFO(rest) "cuStreamGetCaptureInfo_v2($stream, &@capture_status, NULL, " rest ")"

OPERATION(CAPTURE_GRAPH) = {
    "capture_graph", FAMILY_GRAPH, {ARG_STREAM}, STEERS,
    .result = TYPE_GRAPH, .makes = OBJECT_GRAPH,
    HIP(HIP_INFO("&@out, NULL, NULL")), CUDA(CUDA_INFO("&@out, NULL, NULL")),
    /* RCCL adds its host nodes to a capture in this way. */
    MOVES({2, RULE_CAPTURE_STEERED, .needs_one_thread = true, .script = CAPTURES("capture_begin stream=$s< mode=relaxed| mode=thread_local|>;"
           "<|memset_async addr=$d size=# value=6 stream=$s;>" COPIES "is_capturing stream=$s;$g = capture_graph stream=$s;"
           "$k = capture_last_node stream=$s;$l = host_node addr=$b graph=$g after=$k;"
           "<capture_depend stream=$s node=$l replace=yes;|capture_depend stream=$s node=$l;|capture_join stream=$s;>"
           "<|" COPIES "|$u = user_object_create;graph_retain_object graph=$g object=$u move=yes;>$h = capture_end stream=$s;")}),
    .judge = judge_any, .finish = finish_graph,
};

OPERATION(CAPTURE_LAST_NODE) = {
    "capture_last_node", FAMILY_GRAPH, {ARG_STREAM}, STEERS,
    .result = TYPE_NODE, .makes = OBJECT_NODE,
    HIP(HIP_INFO("NULL, &@their_nodes, &@node_count") " ?: only_item(&@out, @their_nodes, @node_count)"),
    CUDA(CUDA_INFO("NULL, &@their_nodes, &@node_count") " ?: only_item(&@out, @their_nodes, @node_count)"),
    .judge = judge_last_node, .finish = finish_last_node,
};

OPERATION(CAPTURE_DEPEND) = {
    "capture_depend", FAMILY_GRAPH, {ARG_STREAM, ARG_NODE, ARG_REPLACES}, STEERS, .stand_in = OP_CAPTURE_JOIN,
    HIP_FORMS({"hipStreamUpdateCaptureDependencies($stream, &(hipGraphNode_t){$node}, 1, $replace)"},
              READ("hipStreamUpdateCaptureDependencies($stream, (hipGraphNode_t[]){$node}, $dependencies, $replace)")),
    CUDA("cuStreamUpdateCaptureDependencies($stream, &(CUgraphNode){$node}, 1, $replace)"),
    .judge = judge_depend, .finish = finish_depend,
};

/* The stream comes to follow every node. The clean-up joins a capture in this way. */
#define JOINS(prefix, type) \
    " ?: " prefix "GraphGetNodes(@open_graph, NULL, &@node_count) ?: make_room(&@some_room, @node_count) ?: " \
    prefix "GraphGetNodes(@open_graph, (" type " *)@some_room, &@node_count) ?: " \
    prefix "StreamUpdateCaptureDependencies($stream, (" type " *)@some_room, @node_count, 1)"

OPERATION(CAPTURE_JOIN) = {
    "capture_join", FAMILY_GRAPH, {ARG_STREAM}, STEERS,
    HIP(HIP_INFO("&@open_graph, NULL, NULL") JOINS("hip", "hipGraphNode_t")),
    CUDA(CUDA_INFO("&@open_graph, NULL, NULL") JOINS("cu", "CUgraphNode")),
    .judge = judge_join, .finish = finish_join,
};

OPERATION(CAPTURE_MODE) = {
    "capture_mode", FAMILY_GRAPH, {ARG_MODE}, STEERS,
    .result = TYPE_NUMBER, .result_types = {"hipStreamCaptureMode", "CUstreamCaptureMode"},
    HIP_FORMS({"@out = $mode ?: hipThreadExchangeStreamCaptureMode(&@out)"},
              READ("hipThreadExchangeStreamCaptureMode(&(hipStreamCaptureMode){$mode})")),
    CUDA("@out = $mode ?: cuThreadExchangeStreamCaptureMode(&@out)"),
    MOVES({1, RULE_CAPTURE_MODE, .script = "capture_mode mode=<relaxed|thread_local>;capture_mode mode=global;"},
          {1, RULE_CAPTURE_ALLOWED, .needs_one_thread = true, .script = "$t = stream_create flags=nonblocking;$v = event_create;event_record event=$v stream=$t;"
           CAPTURES("<capture_begin stream=$s mode=relaxed;|capture_mode mode=relaxed;capture_begin stream=$s< mode=thread_local|>;>" COPIES
           "{<event_query event=$v;|event_sync event=$v;>|<stream_query stream=$t;|stream_sync stream=$t;>|$m = malloc size=#;}"
           "$g = capture_end stream=$s;capture_mode mode=global;free addr=$m;") "event_destroy event=$v;stream_sync stream=$t;stream_destroy stream=$t;"}),
    .judge = judge_mode, .expect = expect_mode, .finish = finish_mode, .restore = restore_mode,
};
