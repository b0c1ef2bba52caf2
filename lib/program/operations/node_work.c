/* Adding a node of each kind to a graph, and giving it other parameters. A node does the work of another operation. */
#include "lib/program/model/capture.h"
#include "lib/program/model/graph_run.h"
#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/copy_forms.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/transfer_forms.h"

RULE(NODE_ADD) = {"node.add", "work that would be valid on a stream", OK(TESTS), OK(CUDA), .distinct = true};
RULE(NODE_FOREIGN) = {"node.other-graph", "a node of another graph", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(NODE_TWICE) = {"node.dependency-twice", "one dependency given twice", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(NODE_SET) = {"node.set", "other parameters for a node", OK(TESTS), OK(CUDA), .distinct = true};
RULE(NODE_SET_IN_EXEC) = {"node.set-in-exec", "other parameters for a node of an executable graph", OK(TESTS), OK(CUDA),
                          .distinct = true};
RULE(NODE_SET_BUSY) = {"node.set-busy", "other parameters for a node whose launch was not waited for", OK(CUDA),
                       OK(CUDA), .distinct = true};
RULE(NODE_SET_HOST_BUSY) = {"node.set-host-busy", "other parameters for a host node whose launch was not waited for",
                            OK(CUDA), OK(CUDA), .distinct = true};
RULE(NODE_OTHER_API) = {"node.other-api", "a copy node that the other of the runtime and driver APIs added", OK(HEADER),
                        OK(CUDA), .distinct = true};
RULE(NODE_HOST_COPY) = {"node.host-copy", "a copy from host to host, of which only one side is pageable", OK(HEADER),
                        OK(CUDA), .distinct = true};
RULE(NODE_FREE_OTHER) = {"node.free-other",
                         "memory of a capture, of hipGraphAddNode, of a destroyed graph, or that had a free node",
                         OK(CUDA), OK(CUDA), .distinct = true};
RULE(NODE_SET_GENERIC) = {"node.set-generic",
                          "other parameters for an executable kernel node, from hipGraphExecNodeSetParams", OK(HEADER),
                          OK(CUDA), .distinct = true};
RULE(NODE_SET_IN_CLONE) = {"node.set-child-in-clone",
                           "another child graph for an executable graph that came of a clone", OK(TESTS), OK(CUDA),
                           .distinct = true};
RULE(NODE_SET_UNSURE) = {"node.set-unsure", "a change of an executable graph that a runtime may refuse", ANY, ANY};

PARAMETER(NODE) = {"node", TYPE_NODE};
PARAMETER(AFTER_NODE) = {"after", TYPE_NODE, .optional = true};
PARAMETER(ALSO) = {"also", TYPE_NODE, .optional = true};
PARAMETER(IN_EXEC) = {"exec", TYPE_EXEC, .optional = true};
PARAMETER(CHILD) = {"child", TYPE_GRAPH};

static uint64_t count_dependencies(const struct call *call) {
    return (call_value(call, ARG_AFTER_NODE) != 0) + (call_value(call, ARG_ALSO) != 0);
}

static uint64_t is_in_exec(const struct call *call) {
    return call_value(call, ARG_IN_EXEC) != 0;
}

PARAMETER(DEPENDENCIES) = {"dependencies", TYPE_NUMBER, .derive = count_dependencies};
PARAMETER(NAMES_EXEC) = {"names_exec", TYPE_NUMBER, .derive = is_in_exec};

/* A child graph is copied as it is now. */
static struct node node_for(struct model *model, const struct call *call) {
    struct node node = node_of_call(call, operation_get(call->op)->work);
    if (call_object(call, ARG_CHILD)) {
        node.child = model_new_object(model, call, OBJECT_GRAPH);
        nodes_copy(&node.child->nodes, call_object(call, ARG_CHILD));
    }
    return node;
}

static void judge_work(struct model *model, struct call *call, const struct object *graph) {
    struct object *child = call_object(call, ARG_CHILD);
    if (graph->device != call->device) {
        call->rule = RULE_OTHER_DEVICE;
    } else if (child && (child == graph || child->nodes.has_memory || capture_of_graph(model, child->serial))) {
        call->rule = RULE_GRAPH_UNSOUND;
    } else if (child) {
        call->skip = child->nodes.nesting >= MAX_NESTING ? SKIP_LIMIT : SKIP_NONE;
        graph_judge_nodes(model, call, child);
    } else {
        struct node node = node_of_call(call, operation_get(call->op)->work);
        graph_judge_node(model, call, &node);
        node_free(&node);
    }
}

/* Memory can be freed once, and not by another graph than its own if that frees it too. */
static bool is_freed_by(const struct object *graph, const struct object *memory) {
    ARRAY_EACH (node, graph->nodes.list)
        if (node->op == OP_FREE_ASYNC && node_object(node, ARG_ADDR) == memory)
            return true;
    return false;
}

static bool copies_between_host_kinds(const struct call *call) {
    const struct object *to = call_object(call, ARG_DST), *from = call_object(call, ARG_SRC);
    return operation_get(call->op)->work == OP_COPY_ASYNC && !call_value(call, ARG_KIND) && object_is_host_memory(to) &&
           object_is_host_memory(from) &&
           (to->kind == OBJECT_PAGEABLE_MEMORY) != (from->kind == OBJECT_PAGEABLE_MEMORY);
}

static void judge_add(struct model *model, struct call *call) {
    const struct object *graph = call_object(call, ARG_GRAPH);
    const struct object *after = call_object(call, ARG_AFTER_NODE), *also = call_object(call, ARG_ALSO);
    enum operation_id work = operation_get(call->op)->work;
    if (also && !after)
        call->skip = SKIP_UNBOUND;
    if (call->skip || !model_judge_as(model, call, RULE_NODE_ADD))
        return;
    judge_work(model, call, graph);
    if (work == OP_MALLOC_ASYNC && !call_value(call, ARG_SIZE))
        call->rule = RULE_ZERO_SIZE;
    if (work == OP_MALLOC_ASYNC && call_value(call, ARG_SIZE) > INT64_MAX)
        call->rule = RULE_RESERVE_HUGE;
    else if (work == OP_MALLOC_ASYNC)
        model_require_memory(model, call, model->device_bytes, call_value(call, ARG_SIZE));
    for (const struct object *other = model->live[OBJECT_GRAPH]; other && work == OP_FREE_ASYNC; other = other->next)
        call->rule = is_freed_by(other, call_object(call, ARG_ADDR)) ? RULE_GRAPH_BAD_MEMORY : call->rule;
    ARRAY_EACH (capture, model->captures)
        if (work == OP_FREE_ASYNC && capture->graph != graph && capture->graph->nodes.has_memory)
            call->rule = RULE_CAPTURE_UNSAFE;
    if (graph->nodes.list.count >= MAX_NODES)
        call->skip = SKIP_LIMIT;
    const struct object *freed = work == OP_FREE_ASYNC ? call_object(call, ARG_ADDR) : NULL;
    if (freed && call->rule == RULE_NODE_ADD && !(freed->awaits_free_node && freed->graphs))
        call->rule = RULE_NODE_FREE_OTHER;
    if (call->rule == RULE_NODE_ADD && copies_between_host_kinds(call))
        call->rule = RULE_NODE_HOST_COPY;
    if (!model_finds_valid(model, call) || !after)
        return;
    if (after->parent != graph || (also && also->parent != graph))
        call->rule = RULE_NODE_FOREIGN;
    else if (also && also->index == after->index)
        call->rule = RULE_NODE_TWICE;
}

static void finish_add(struct model *model, struct call *call) {
    struct object *graph = call_object(call, ARG_GRAPH);
    struct node node = node_for(model, call);
    if (node.op == OP_MALLOC_ASYNC) {
        capture_make_memory(model, call, &node);
        node.memory->value = 0; /* until the program asks for it */
        node.memory->awaits_free_node = !model_calls_function(model, call, "hipGraphAddNode");
    }
    if (node.op == OP_FREE_ASYNC)
        call_object(call, ARG_ADDR)->awaits_free_node = false;
    node.is_of_driver_api = model_calls_function(model, call, "hipDrv");
    uint32_t index = model_make_dependent(model, call, graph, 0)->index = nodes_add(&graph->nodes, node);
    if (call_object(call, ARG_AFTER_NODE))
        *ARRAY_PUSH(graph->nodes.edges) = (struct edge){call_object(call, ARG_AFTER_NODE)->index, index};
    if (call_object(call, ARG_ALSO))
        *ARRAY_PUSH(graph->nodes.edges) = (struct edge){call_object(call, ARG_ALSO)->index, index};
}

static enum rule_id rule_in_exec(struct model *model, const struct call *call, const struct node *old) {
    const struct object *exec = call_object(call, ARG_IN_EXEC), *child = call_object(call, ARG_CHILD);
    struct node node = node_for(model, call);
    bool is_sure = node_can_become(old, &node);
    node_free(&node);
    if (!is_sure)
        return graph_mixes_apis(model, call, old) ? RULE_UPDATE_OTHER_API : RULE_NODE_SET_UNSURE;
    enum rule_id of_child = child ? graph_rule_for_update(model, exec, &child->nodes) : RULE_NONE;
    if (of_child)
        return of_child;
    if (child && call_object(call, ARG_NODE)->parent->nodes.source)
        return RULE_NODE_SET_IN_CLONE;
    if (old->op == OP_TRANSFER && model_calls_function(model, call, "hipGraphExecNodeSetParams"))
        return RULE_NODE_SET_GENERIC;
    if (clock_covers(&model->order.finished, exec->recorded))
        return RULE_NODE_SET_IN_EXEC;
    return old->op == OP_MARK ? RULE_NODE_SET_HOST_BUSY : RULE_NODE_SET_BUSY;
}

static void judge_set(struct model *model, struct call *call) {
    if (!model_judge_as(model, call, RULE_NODE_SET))
        return;
    const struct node *old = nodes_find_named(call, ARG_IN_EXEC);
    if (!old || old->op != operation_get(call->op)->work || !old->child != !call_object(call, ARG_CHILD)) {
        call->rule = RULE_GRAPH_UNSOUND;
        return;
    }
    /* A runtime may look at the memory that the node had. */
    graph_judge_node(model, call, old);
    if (model_finds_valid(model, call))
        judge_work(model, call, call_object(call, ARG_NODE)->parent);
    if (model_finds_valid(model, call) && call_object(call, ARG_IN_EXEC))
        call->rule = rule_in_exec(model, call, old);
    else if (model_finds_valid(model, call) && graph_mixes_apis(model, call, old))
        call->rule = RULE_NODE_OTHER_API;
    if (model_finds_valid(model, call) && copies_between_host_kinds(call))
        call->rule = RULE_NODE_HOST_COPY;
}

static void finish_set(struct model *model, struct call *call) {
    struct object *exec = call_object(call, ARG_IN_EXEC);
    node_become(nodes_find_named(call, ARG_IN_EXEC), node_for(model, call));
    if (exec && exec->nodes.ran_in_part)
        exec->nodes.suspect = RULE_NODE_SWITCH;
}

/* clang-format off */
#define IN_GRAPH ARG_GRAPH, ARG_AFTER_NODE, ARG_ALSO
#define ADDS(what) \
    .work = (what), .result = TYPE_NODE, .makes = OBJECT_NODE, .changes = ARG_GRAPH, .safety = SAFE_IN_CAPTURE, \
    .judge = judge_add, .finish = finish_add
#define SETS(what) .work = (what), .changes = ARG_NODE, .judge = judge_set, .finish = finish_set

#define HIP_ADD(function, rest) function "(&@out, $graph, $after ? (hipGraphNode_t[]){$after, $also} : NULL, $dependencies" rest ")"
#define CUDA_ADD(function, rest) function "(&@out, $graph, $after ? (CUgraphNode[]){$after, $also} : NULL, $dependencies" rest ")"
#define ANY_NODE(type, members) "&(hipGraphNodeParams){.type = hipGraphNodeType" type ", " members "}"
/* The first is for a node of a graph, and the second for one of an executable graph. */
#define BOTH_SETS(before, prefix, function, rest) \
    {before prefix "Graph" function "($node, " rest ")"}, {before prefix "GraphExec" function "($exec, $node, " rest ")", ARG_NAMES_EXEC, true}
#define READ_SETS(function, rest) \
    READ("hipGraph" function "($node, " rest ")"), READ("hipGraphExec" function "($exec, $node, " rest ")")
#define HIP_CONTEXT "hipCtxGetCurrent(&@own_context) ?: "
#define CUDA_CONTEXT "cuCtxGetCurrent(&@own_context) ?: "

OPERATION(EMPTY_NODE) = {
    "empty_node", FAMILY_GRAPH, {IN_GRAPH}, FEATURE_RECENT, ADDS(OP_NONE),
    HIP(HIP_ADD("hipGraphAddEmptyNode", "")), CUDA(CUDA_ADD("cuGraphAddEmptyNode", "")),
    MOVES({0, RULE_NODE_FOREIGN, .script = "$g = graph_create;$h = graph_create;$k = empty_node graph=$g;empty_node graph=$h after=$k;"
           "{graph_destroy graph=$g;|graph_destroy graph=$h;}"},
          {0, RULE_NODE_TWICE, .script = "$g = graph_create;$k = empty_node graph=$g;empty_node graph=$g after=$k also=$k;graph_destroy graph=$g;"}),
};

#define MEMSET_MEMBERS(at, element_size, value, width, height, pitch) \
    at "dst = $addr, " at "elementSize = " element_size ", " at "value = " value ", " at "width = " width ", " \
    at "height = " height ", " at "pitch = " pitch
#define BYTES(at) MEMSET_MEMBERS(at, "1", "$value", "$size", "1", "0")
#define WORDS(at) MEMSET_MEMBERS(at, "$element_size", "$element", "$elements", "1", "0")
#define READ_SHORTS(at) MEMSET_MEMBERS(at, "2", "$value", "$elements", "1", "_")
#define READ_INTS(at) MEMSET_MEMBERS(at, "4", "$value", "$elements", "1", "_")
#define ROWS(at) MEMSET_MEMBERS(at, "1", "$value", "$width", "$height", "$pitch")
#define HIP_MEMSET(shape) "&(hipMemsetParams){" shape(".") "}"
#define CUDA_MEMSET(shape) "&(CUDA_MEMSET_NODE_PARAMS){" shape(".") "}"
#define READ_MEMSET(shape, when, is) \
    READ_AS(HIP_ADD("hipGraphAddMemsetNode", ", " HIP_MEMSET(shape)), when, is), \
    READ_AS(HIP_ADD("hipGraphAddNode", ", " ANY_NODE("Memset", shape(".memset."))), when, is), \
    READ_AS(HIP_CONTEXT HIP_ADD("hipDrvGraphAddMemsetNode", ", " HIP_MEMSET(shape) ", @own_context"), when, is)
#define ADDS_MEMSET(shape, ...) \
    HIP_FORMS({HIP_ADD("hipGraphAddMemsetNode", ", " HIP_MEMSET(shape))}, \
              {HIP_ADD("hipGraphAddNode", ", " ANY_NODE("Memset", shape(".memset.")))}, \
              {HIP_CONTEXT HIP_ADD("hipDrvGraphAddMemsetNode", ", " HIP_MEMSET(shape) ", @own_context"), .releases.since = 700}, \
              ##__VA_ARGS__), \
    CUDA(CUDA_CONTEXT CUDA_ADD("cuGraphAddMemsetNode", ", " CUDA_MEMSET(shape) ", @own_context"))
#define SETS_MEMSET(shape) \
    HIP_FORMS(BOTH_SETS("", "hip", "MemsetNodeSetParams", HIP_MEMSET(shape)), \
              BOTH_SETS("", "hip", "NodeSetParams", ANY_NODE("Memset", shape(".memset."))), \
              {HIP_CONTEXT "hipDrvGraphExecMemsetNodeSetParams($exec, $node, " HIP_MEMSET(shape) ", @own_context)", ARG_NAMES_EXEC, true, {700}}), \
    CUDA_FORMS({"cuGraphMemsetNodeSetParams($node, " CUDA_MEMSET(shape) ")"}, \
               {CUDA_CONTEXT "cuGraphExecMemsetNodeSetParams($exec, $node, " CUDA_MEMSET(shape) ", @own_context)"})

OPERATION(MEMSET_NODE) = {
    "memset_node", FAMILY_GRAPH, {ARG_ADDR, ARG_SIZE, ARG_VALUE, IN_GRAPH}, FEATURE_RECENT,
    ADDS(OP_MEMSET_ASYNC), ADDS_MEMSET(BYTES),
};

OPERATION(MEMSET_NODE_SET) = {
    "memset_node_set", FAMILY_GRAPH, {ARG_ADDR, ARG_SIZE, ARG_VALUE, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT,
    SETS(OP_MEMSET_ASYNC), SETS_MEMSET(BYTES),
};

OPERATION(MEMSET_WORDS_NODE) = {
    "memset_words_node", FAMILY_GRAPH, {ARG_ADDR, ARG_ELEMENTS, ARG_ELEMENT_SIZE, ARG_VALUE, IN_GRAPH}, FEATURE_RECENT,
    ADDS(OP_MEMSET_WORDS_ASYNC),
    ADDS_MEMSET(WORDS, READ_MEMSET(READ_SHORTS, ARG_ELEMENT_SIZE, 2), READ_MEMSET(READ_INTS, ARG_ELEMENT_SIZE, 4)),
};

OPERATION(MEMSET_2D_NODE) = {
    "memset_2d_node", FAMILY_GRAPH, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE, IN_GRAPH}, FEATURE_RECENT,
    ADDS(OP_MEMSET_2D_ASYNC), ADDS_MEMSET(ROWS),
};

OPERATION(MEMSET_2D_NODE_SET) = {
    "memset_2d_node_set", FAMILY_GRAPH, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT,
    SETS(OP_MEMSET_2D_ASYNC), SETS_MEMSET(ROWS),
};

#define CUDA_BYTES \
    "&(CUDA_MEMCPY3D){.dstMemoryType = $dst_type, .dstHost = (void *)$dst, .dstDevice = $dst, .srcMemoryType = $src_type, " \
    ".srcHost = (void *)$src, .srcDevice = $src, .WidthInBytes = $size, .Height = 1, .Depth = 1}"
#define CUDA_SETS_COPY(copy) \
    CUDA_FORMS({"cuGraphMemcpyNodeSetParams($node, " copy ")"}, \
               {CUDA_CONTEXT "cuGraphExecMemcpyNodeSetParams($exec, $node, " copy ", @own_context)"})

OPERATION(COPY_NODE) = {
    "copy_node", FAMILY_GRAPH, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_COPY_ASYNC),
    HIP(HIP_ADD("hipGraphAddMemcpyNode1D", ", $dst, $src, $size, $direction")),
    CUDA(CUDA_CONTEXT CUDA_ADD("cuGraphAddMemcpyNode", ", " CUDA_BYTES ", @own_context")),
};

OPERATION(COPY_NODE_SET) = {
    "copy_node_set", FAMILY_GRAPH, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_COPY_ASYNC),
    HIP_FORMS(BOTH_SETS("", "hip", "MemcpyNodeSetParams1D", "$dst, $src, $size, $direction")),
    CUDA_SETS_COPY(CUDA_BYTES),
};

#define ANY_COPY ANY_NODE("Memcpy", HIP_SLICES_IN(".memcpy.copyParams."))
#define READ_ANY_COPY ANY_NODE("Memcpy", HIP_SLICES_IN(".memcpy.copyParams.") FROM_ORIGIN_IN(".memcpy.copyParams."))

OPERATION(COPY_3D_NODE) = {
    "copy_3d_node", FAMILY_GRAPH, {SLICES, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_COPY_3D_ASYNC),
    HIP_FORMS({HIP_ADD("hipGraphAddMemcpyNode", ", " HIP_SLICES(""))}, {HIP_ADD("hipGraphAddNode", ", " ANY_COPY)},
              {HIP_CONTEXT HIP_ADD("hipDrvGraphAddMemcpyNode", ", " HIP_DRIVER_SLICES ", @own_context")},
              READ(HIP_ADD("hipGraphAddMemcpyNode", ", " HIP_SLICES(FROM_ORIGIN))), READ(HIP_ADD("hipGraphAddNode", ", " READ_ANY_COPY)),
              READ(HIP_CONTEXT HIP_ADD("hipDrvGraphAddMemcpyNode", ", " READ_DRIVER_SLICES ", @own_context"))),
    CUDA(CUDA_CONTEXT CUDA_ADD("cuGraphAddMemcpyNode", ", " CUDA_SLICES("$dst_rows", "$src_rows", "$depth") ", @own_context")),
};

OPERATION(COPY_3D_NODE_SET) = {
    "copy_3d_node_set", FAMILY_GRAPH, {SLICES, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_COPY_3D_ASYNC),
    HIP_FORMS(BOTH_SETS("", "hip", "MemcpyNodeSetParams", HIP_SLICES("")), BOTH_SETS("", "hip", "NodeSetParams", ANY_COPY),
              {"hipDrvGraphMemcpyNodeSetParams($node, " HIP_DRIVER_SLICES ")"},
              {HIP_CONTEXT "hipDrvGraphExecMemcpyNodeSetParams($exec, $node, " HIP_DRIVER_SLICES ", @own_context)", ARG_NAMES_EXEC, true},
              READ_SETS("MemcpyNodeSetParams", HIP_SLICES(FROM_ORIGIN)), READ_SETS("NodeSetParams", READ_ANY_COPY),
              READ("hipDrvGraphMemcpyNodeSetParams($node, " READ_DRIVER_SLICES ")"),
              READ(HIP_CONTEXT "hipDrvGraphExecMemcpyNodeSetParams($exec, $node, " READ_DRIVER_SLICES ", @own_context)")),
    CUDA_SETS_COPY(CUDA_SLICES("$dst_rows", "$src_rows", "$depth")),
};

#define KERNEL_MEMBERS(at, kernel) at "func = (void *)" kernel ", " DIM3_SHAPE(at) ", " at "kernelParams = @transfer_list"
#define HIP_KERNEL(kernel) "&(hipKernelNodeParams){" KERNEL_MEMBERS(".", kernel) "}"
#define ANY_KERNEL(kernel) ANY_NODE("Kernel", KERNEL_MEMBERS(".kernel.", kernel))
#define CUDA_KERNEL "&(CUDA_KERNEL_NODE_PARAMS){.func = $function, " PLAIN_SHAPE ", .kernelParams = @transfer_list}"
#define ADDS_KERNEL(kernel) \
    {WITH_ARGUMENTS HIP_ADD("hipGraphAddKernelNode", ", " HIP_KERNEL(kernel))}, \
    {WITH_ARGUMENTS HIP_ADD("hipGraphAddNode", ", " ANY_KERNEL(kernel))}
#define SETS_KERNEL(kernel) \
    BOTH_SETS(WITH_ARGUMENTS, "hip", "KernelNodeSetParams", HIP_KERNEL(kernel)), \
    BOTH_SETS(WITH_ARGUMENTS, "hip", "NodeSetParams", ANY_KERNEL(kernel))
#define THEIR_MEMBERS(at) at "func = @kernel, " at "kernelParams = @kernel_arguments, " at "extra = @kernel_extra"
#define READ_KERNEL "&(hipKernelNodeParams){" THEIR_MEMBERS(".") "}"
#define READ_ANY_KERNEL ANY_NODE("Kernel", THEIR_MEMBERS(".kernel."))

OPERATION(KERNEL_NODE) = {
    "kernel_node", FAMILY_GRAPH, {TRANSFER_PARAMETERS, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_TRANSFER),
    HIP_FORMS(ADDS_KERNEL("$function"), ADDS_KERNEL("$compiled"),
              READ(HIP_ADD("hipGraphAddKernelNode", ", " READ_KERNEL)), READ(HIP_ADD("hipGraphAddNode", ", " READ_ANY_KERNEL))),
    CUDA(WITH_ARGUMENTS CUDA_ADD("cuGraphAddKernelNode_v2", ", " CUDA_KERNEL)),
};

OPERATION(KERNEL_NODE_SET) = {
    "kernel_node_set", FAMILY_GRAPH, {TRANSFER_PARAMETERS, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_TRANSFER),
    HIP_FORMS(SETS_KERNEL("$function"), SETS_KERNEL("$compiled"),
              READ_SETS("KernelNodeSetParams", READ_KERNEL), READ_SETS("NodeSetParams", READ_ANY_KERNEL)),
    CUDA_FORMS(BOTH_SETS(WITH_ARGUMENTS, "cu", "KernelNodeSetParams_v2", CUDA_KERNEL)),
};

#define MARKER "marker(&@host_function) ?: "
#define HOST_MEMBERS(at) at "fn = @host_function, " at "userData = (void *)$addr"

OPERATION(HOST_NODE) = {
    "host_node", FAMILY_GRAPH, {ARG_ADDR, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_MARK),
    HIP_FORMS({MARKER HIP_ADD("hipGraphAddHostNode", ", &(hipHostNodeParams){" HOST_MEMBERS(".") "}")},
              {MARKER HIP_ADD("hipGraphAddNode", ", " ANY_NODE("Host", HOST_MEMBERS(".host.")))},
              READ(HIP_ADD("hipGraphAddHostNode", ", _")), READ(HIP_ADD("hipGraphAddNode", ", " ANY_NODE("Host", ".host.fn = _")))),
    CUDA(MARKER CUDA_ADD("cuGraphAddHostNode", ", &(CUDA_HOST_NODE_PARAMS){" HOST_MEMBERS(".") "}")),
};

OPERATION(HOST_NODE_SET) = {
    "host_node_set", FAMILY_GRAPH, {ARG_ADDR, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_MARK),
    HIP_FORMS(BOTH_SETS(MARKER, "hip", "HostNodeSetParams", "&(hipHostNodeParams){" HOST_MEMBERS(".") "}"),
              BOTH_SETS(MARKER, "hip", "NodeSetParams", ANY_NODE("Host", HOST_MEMBERS(".host."))),
              READ_SETS("HostNodeSetParams", "_"), READ_SETS("NodeSetParams", ANY_NODE("Host", ".host.fn = _"))),
    CUDA_FORMS(BOTH_SETS(MARKER, "cu", "HostNodeSetParams", "&(CUDA_HOST_NODE_PARAMS){" HOST_MEMBERS(".") "}")),
};

OPERATION(RECORD_NODE) = {
    "record_node", FAMILY_GRAPH, {ARG_EVENT, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_EVENT_RECORD),
    HIP_FORMS({HIP_ADD("hipGraphAddEventRecordNode", ", $event")},
              {HIP_ADD("hipGraphAddNode", ", " ANY_NODE("EventRecord", ".eventRecord.event = $event"))}),
    CUDA(CUDA_ADD("cuGraphAddEventRecordNode", ", $event")),
};

OPERATION(RECORD_NODE_SET) = {
    "record_node_set", FAMILY_GRAPH, {ARG_EVENT, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_EVENT_RECORD),
    HIP_FORMS(BOTH_SETS("", "hip", "EventRecordNodeSetEvent", "$event"),
              BOTH_SETS("", "hip", "NodeSetParams", ANY_NODE("EventRecord", ".eventRecord.event = $event"))),
    CUDA_FORMS(BOTH_SETS("", "cu", "EventRecordNodeSetEvent", "$event")),
};

OPERATION(WAIT_NODE) = {
    "wait_node", FAMILY_GRAPH, {ARG_EVENT, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_STREAM_WAIT),
    HIP_FORMS({HIP_ADD("hipGraphAddEventWaitNode", ", $event")},
              {HIP_ADD("hipGraphAddNode", ", " ANY_NODE("WaitEvent", ".eventWait.event = $event"))}),
    CUDA(CUDA_ADD("cuGraphAddEventWaitNode", ", $event")),
};

OPERATION(WAIT_NODE_SET) = {
    "wait_node_set", FAMILY_GRAPH, {ARG_EVENT, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_STREAM_WAIT),
    HIP_FORMS(BOTH_SETS("", "hip", "EventWaitNodeSetEvent", "$event"),
              BOTH_SETS("", "hip", "NodeSetParams", ANY_NODE("WaitEvent", ".eventWait.event = $event"))),
    CUDA_FORMS(BOTH_SETS("", "cu", "EventWaitNodeSetEvent", "$event")),
};

OPERATION(CHILD_NODE) = {
    "child_node", FAMILY_GRAPH, {ARG_CHILD, IN_GRAPH}, FEATURE_RECENT, ADDS(OP_NONE), .uses_nodes = true,
    HIP_FORMS({HIP_ADD("hipGraphAddChildGraphNode", ", $child")},
              {HIP_ADD("hipGraphAddNode", ", " ANY_NODE("Graph", ".graph.graph = $child"))}),
    CUDA(CUDA_ADD("cuGraphAddChildGraphNode", ", $child")),
};

/* Only an executable graph's child can be replaced. */
OPERATION(CHILD_NODE_SET) = {
    "child_node_set", FAMILY_GRAPH, {ARG_CHILD, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT, SETS(OP_NONE), .uses_nodes = true,
    HIP_FORMS({"hipGraphExecChildGraphNodeSetParams($exec, $node, $child)", ARG_NAMES_EXEC, true}),
    CUDA_FORMS({"cuGraphExecChildGraphNodeSetParams($exec, $node, $child)", ARG_NAMES_EXEC, true}),
};

#define POOL_MEMBERS(at, pinned, device) \
    at "poolProps.allocType = " pinned ", " at "poolProps.location.type = " device ", " \
    at "poolProps.location.id = @found_device, " at "bytesize = $size"
#define HIP_ALLOCATION(at) POOL_MEMBERS(at, "hipMemAllocationTypePinned", "hipMemLocationTypeDevice")

#define EXPLICIT(frees) \
    "$g = graph_create;$k = alloc_node size=# graph=$g;$p = node_memory node=$k;$l = copy_node dst=$p src=$d size=# graph=$g after=$k;" \
    "$n = copy_node dst=$e src=$p size=# graph=$g after=$l;" frees
#define CAPTURED(frees) \
    "capture_begin stream=$s;$p = malloc_async size=# stream=$s;copy_async dst=$p src=$d size=# stream=$s;" \
    "copy_async dst=$e src=$p size=# stream=$s;" frees "$g = capture_end stream=$s;"
#define RUN "fill addr=$d size=# seed=! stream=$s;graph_launch exec=$x stream=$s;check addr=$e size=# stream=$s;"
#define AROUND(calls) \
    "$s = stream_create< flags=nonblocking|>;$d = malloc size=#;$e = malloc size=#;" calls \
    "stream_sync stream=$s;<graph_memory_trim device=@;|>stream_destroy stream=$s;free addr=$d;free addr=$e;"
#define FREES_ITSELF(build) \
    AROUND(build "$x = graph_instantiate graph=$g;" RUN "{<" RUN "|>|graph_destroy graph=$g;}<stream_sync stream=$s;|>exec_destroy exec=$x;")
#define OUTLIVES(build) \
    AROUND(build "<$x = graph_instantiate graph=$g;" RUN "<free_async addr=$p stream=$s;" RUN "|>|" \
           "$x = graph_instantiate graph=$g flags=auto_free;" RUN RUN ">" \
           "{graph_destroy graph=$g;|stream_sync stream=$s;graph_memory device=@;exec_destroy exec=$x;|" \
           "check addr=$p size=# stream=$s;<free_async addr=$p stream=$s;|stream_sync stream=$s;free addr=$p;|" \
           "$h = graph_create;free_node addr=$p graph=$h;$y = graph_instantiate graph=$h;graph_launch exec=$y stream=$s;" \
           "stream_sync stream=$s;exec_destroy exec=$y;graph_destroy graph=$h;>}")

/* node_memory gives its address. */
OPERATION(ALLOC_NODE) = {
    "alloc_node", FAMILY_GRAPH, {ARG_SIZE, IN_GRAPH}, FEATURE_RECENT | FEATURE_POOLS, ADDS(OP_MALLOC_ASYNC),
    HIP_FORMS({"hipGetDevice(&@found_device) ?: " HIP_ADD("hipGraphAddMemAllocNode", ", &(hipMemAllocNodeParams){" HIP_ALLOCATION(".") "}")},
              {"hipGetDevice(&@found_device) ?: " HIP_ADD("hipGraphAddNode", ", " ANY_NODE("MemAlloc", HIP_ALLOCATION(".alloc.")))},
              READ("hipGetDevice(_) ?: " HIP_ADD("hipGraphAddMemAllocNode", ", &(hipMemAllocNodeParams){.bytesize = $size, .dptr = @node_address}")),
              READ("hipGetDevice(_) ?: " HIP_ADD("hipGraphAddNode", ", " ANY_NODE("MemAlloc", ".alloc.bytesize = $size, .alloc.dptr = @node_address")))),
    CUDA("cuCtxGetDevice(&@found_device) ?: " CUDA_ADD("cuGraphAddMemAllocNode", ", &(CUDA_MEM_ALLOC_NODE_PARAMS){"
         POOL_MEMBERS(".", "CU_MEM_ALLOCATION_TYPE_PINNED", "CU_MEM_LOCATION_TYPE_DEVICE") "}")),
    MOVES({1, RULE_GRAPH_MEMORY, .script = FREES_ITSELF(EXPLICIT("$f = free_node addr=$p graph=$g after=$n;<free_node_get node=$f;|>"))},
          {1, RULE_GRAPH_MEMORY, .script = OUTLIVES(EXPLICIT(""))},
          {1, RULE_CAPTURE_MEMORY, .needs_one_thread = true, .script = FREES_ITSELF(CAPTURED("free_async addr=$p stream=$s;"))},
          {1, RULE_CAPTURE_MEMORY, .needs_one_thread = true, .script = OUTLIVES(CAPTURED(""))}),
};

OPERATION(FREE_NODE) = {
    "free_node", FAMILY_GRAPH, {ARG_ADDR, IN_GRAPH}, FEATURE_RECENT | FEATURE_POOLS, ADDS(OP_FREE_ASYNC),
    HIP_FORMS({HIP_ADD("hipGraphAddMemFreeNode", ", $addr")}, {HIP_ADD("hipDrvGraphAddMemFreeNode", ", $addr")},
              {HIP_ADD("hipGraphAddNode", ", " ANY_NODE("MemFree", ".free.dptr = $addr"))}),
    CUDA(CUDA_ADD("cuGraphAddMemFreeNode", ", $addr")),
};

#define TO_SYMBOL "$binary, $src, $size, $offset, $direction"
#define FROM_SYMBOL "$dst, $binary, $size, $offset, $direction"

OPERATION(TO_SYMBOL_NODE) = {
    "to_symbol_node", FAMILY_GRAPH, {ARG_SRC, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, IN_GRAPH}, FEATURE_RECENT,
    ADDS(OP_TO_SYMBOL_ASYNC), HIP(HIP_ADD("hipGraphAddMemcpyNodeToSymbol", ", " TO_SYMBOL)),
};

OPERATION(TO_SYMBOL_NODE_SET) = {
    "to_symbol_node_set", FAMILY_GRAPH, {ARG_SRC, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT,
    SETS(OP_TO_SYMBOL_ASYNC), HIP_FORMS(BOTH_SETS("", "hip", "MemcpyNodeSetParamsToSymbol", TO_SYMBOL)),
};

OPERATION(FROM_SYMBOL_NODE) = {
    "from_symbol_node", FAMILY_GRAPH, {ARG_DST, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, IN_GRAPH}, FEATURE_RECENT,
    ADDS(OP_FROM_SYMBOL_ASYNC), HIP(HIP_ADD("hipGraphAddMemcpyNodeFromSymbol", ", " FROM_SYMBOL)),
};

OPERATION(FROM_SYMBOL_NODE_SET) = {
    "from_symbol_node_set", FAMILY_GRAPH, {ARG_DST, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, ARG_NODE, ARG_IN_EXEC}, FEATURE_RECENT,
    SETS(OP_FROM_SYMBOL_ASYNC), HIP_FORMS(BOTH_SETS("", "hip", "MemcpyNodeSetParamsFromSymbol", FROM_SYMBOL)),
};
