/* Reading back what a node was given, and its settings. */
#include "lib/kernels/source.h"
#include "lib/program/model/graph_run.h"
#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(NODE_GET) = {"node.get", "a node of the kind that it asks about", OK(TESTS), OK(CUDA), .distinct = true};
RULE(NODE_ENABLE) = {"node.enable", "a kernel, copy or memset node of an executable graph", OK(TESTS), OK(CUDA),
                     .distinct = true};
RULE(NODE_SWITCH) = {"node.switch", "a node that is turned on or off, or changed, after a launch with a disabled node",
                     OK(TESTS), OK(CUDA), .distinct = true};
RULE(NODE_PRIORITY) = {"node.priority", "a kernel node, and a priority that every device has", OK(TESTS), OK(CUDA),
                       .distinct = true};

static struct node *node_of(const struct call *call) {
    return nodes_find_named(call, ARG_EXEC);
}

/* The row's `work` is the kind of node that it is for. */
static bool judge_kind(struct model *model, struct call *call, enum rule_id rule) {
    if (!model_judge_as(model, call, rule))
        return false;
    if (!node_of(call) || node_of(call)->op != operation_get(call->op)->work)
        call->rule = RULE_GRAPH_UNSOUND;
    return call->rule == rule;
}

static void judge_get(struct model *model, struct call *call) {
    if (judge_kind(model, call, RULE_NODE_GET) && graph_mixes_apis(model, call, node_of(call)))
        call->rule = RULE_NODE_OTHER_API;
}

static void expect_address(struct call *call, unsigned output, enum parameter_id parameter) {
    const struct object *object = node_object(node_of(call), parameter);
    if (object && object->live)
        call_expect(call, (struct expectation){
                              parameter_get(parameter)->type == TYPE_EVENT ? "the event" : "the address", IS_EQUAL,
                              node_value(node_of(call), parameter) - object->value, output, .object = object});
}

static void expect_memset(const struct model *model, struct call *call) {
    (void)model;
    expect_address(call, 1, ARG_ADDR);
    call_expect(call, (struct expectation){"the width", IS_EQUAL, node_value(node_of(call), ARG_SIZE), 2});
    call_expect(call, (struct expectation){"the value", IS_EQUAL, node_value(node_of(call), ARG_VALUE) & 0xff, 3});
}

static void expect_copy(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the width", IS_EQUAL, node_value(node_of(call), ARG_WIDTH), 1});
    call_expect(call, (struct expectation){"the height", IS_EQUAL, node_value(node_of(call), ARG_HEIGHT), 2});
}

static void expect_kernel(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the grid", IS_EQUAL, KERNEL_TRANSFER_GROUPS, 1});
    call_expect(call, (struct expectation){"the block", IS_EQUAL, KERNEL_GROUP_SIZE, 2});
}

static void expect_subject(const struct model *model, struct call *call) {
    (void)model;
    expect_address(call, 1, operation_get(node_of(call)->op)->orders ? ARG_EVENT : ARG_ADDR);
}

static void judge_child(struct model *model, struct call *call) {
    if (judge_kind(model, call, RULE_NODE_GET) && !node_of(call)->child)
        call->rule = RULE_GRAPH_UNSOUND;
}

static void expect_child(const struct model *model, struct call *call) {
    (void)model;
    const struct nodes *nodes = &node_of(call)->child->nodes;
    call_expect(call, (struct expectation){"the count", nodes->is_opaque ? IS_USUALLY : IS_EQUAL, nodes_count(nodes)});
}

static void finish_memory(struct model *model, struct call *call) {
    (void)model;
    if (!call->result)
        call_complain(call, "it returned null");
    call->made = object_link(node_of(call)->memory);
    /* In a simulation each call gets another address. */
    if (!call->made->value)
        call->made->value = call->result;
    call->result = call->made->value;
}

enum { IS_KERNEL, IS_COPY, IS_MEMSET, IS_HOST, IS_CHILD, IS_EMPTY, IS_WAIT, IS_RECORD, IS_ALLOC = 10, IS_FREE };

/* Both vendors number the kinds alike. */
static unsigned type_of(const struct node *node) {
    const struct operation *work = operation_get(node->op);
    if (!node->op)
        return node->child ? IS_CHILD : IS_EMPTY;
    if (work->orders)
        return work->changes ? IS_RECORD : IS_WAIT;
    if (work->makes || work->destroys)
        return work->makes ? IS_ALLOC : IS_FREE;
    if (work->family != FAMILY_COPY)
        return work->family == FAMILY_KERNEL ? IS_KERNEL : IS_HOST;
    return operation_takes(node->op, ARG_VALUE) ? IS_MEMSET : IS_COPY;
}

static void judge_type(struct model *model, struct call *call) {
    model_judge_as(model, call, RULE_NODE_GET);
}

/* HIP has numbers of its own for copies of symbols, and may give either. */
static void expect_type(const struct model *model, struct call *call) {
    (void)model;
    if (!operation_takes(node_of(call)->op, ARG_BINARY))
        call_expect(call, (struct expectation){"the type", IS_EQUAL, type_of(node_of(call))});
}

static void judge_enable(struct model *model, struct call *call) {
    if (!model_judge_as(model, call, RULE_NODE_ENABLE))
        return;
    if (!node_of(call) || type_of(node_of(call)) > IS_MEMSET || call_value(call, ARG_ON) > 1)
        call->rule = RULE_GRAPH_UNSOUND;
    else
        graph_judge_node(model, call, node_of(call));
    if (call->rule == RULE_NODE_ENABLE && call->op == OP_NODE_ENABLE && call_object(call, ARG_EXEC)->nodes.ran_in_part)
        call->rule = RULE_NODE_SWITCH;
}

static void finish_enable(struct model *model, struct call *call) {
    (void)model;
    node_of(call)->is_disabled = !call_value(call, ARG_ON);
    if (call->rule == RULE_NODE_SWITCH)
        call_object(call, ARG_EXEC)->nodes.suspect = call->rule;
}

static void expect_enabled(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the answer", IS_EQUAL, !node_of(call)->is_disabled});
}

static void judge_priority(struct model *model, struct call *call) {
    const struct object *from = call_object(call, ARG_FROM_NODE);
    if (judge_kind(model, call, RULE_NODE_PRIORITY) &&
        (call_value(call, ARG_PRIORITY) + 1 > 1 ||
         (from && from->parent->nodes.list.items[from->index].op != OP_TRANSFER)))
        call->rule = RULE_GRAPH_UNSOUND;
}

/* The vendors' headers disagree about which of the two nodes is the source. */
static void finish_priority(struct model *model, struct call *call) {
    (void)model;
    const struct object *from = call_object(call, ARG_FROM_NODE);
    node_of(call)->priority = (int)call_value(call, ARG_PRIORITY);
    if (from)
        from->parent->nodes.list.items[from->index].priority = 0;
}

static void expect_priority(const struct model *model, struct call *call) {
    (void)model;
    if (node_of(call)->priority && !node_of(call)->is_changed)
        call_expect(call, (struct expectation){"the priority", IS_EQUAL, (uint64_t)node_of(call)->priority, 1});
}

/* clang-format off */
#define GETS(what) FAMILY_GRAPH, {ARG_NODE}, FEATURE_RECENT, .work = (what), .safety = SAFE_IN_CAPTURE, .judge = judge_get
#define GETS_FIELDS(what) GETS(what), .result = TYPE_PROPERTIES

OPERATION(NODE_TYPE) = {
    "node_type", FAMILY_GRAPH, {ARG_NODE}, FEATURE_RECENT,
    .result = TYPE_NUMBER, .result_types = {"hipGraphNodeType", "CUgraphNodeType"}, .safety = SAFE_IN_CAPTURE,
    HIP("hipGraphNodeGetType($node, &@out)"), CUDA("cuGraphNodeGetType($node, &@out)"),
    .judge = judge_type, .expect = expect_type,
};

OPERATION(MEMSET_NODE_GET) = {
    "memset_node_get", GETS_FIELDS(OP_MEMSET_ASYNC), .result_types = {"hipMemsetParams", "CUDA_MEMSET_NODE_PARAMS"},
    .fields = {{"addr", {"dst", "dst"}}, {"width", {"width", "width"}}, {"value", {"value", "value"}}},
    HIP("hipGraphMemsetNodeGetParams($node, &@out)"), CUDA("cuGraphMemsetNodeGetParams($node, &@out)"),
    .expect = expect_memset,
};

OPERATION(COPY_3D_NODE_GET) = {
    "copy_3d_node_get", GETS_FIELDS(OP_COPY_3D_ASYNC), .result_types = {"hipMemcpy3DParms", "CUDA_MEMCPY3D"},
    .fields = {{"width", {"extent.width", "WidthInBytes"}}, {"height", {"extent.height", "Height"}}},
    HIP("hipGraphMemcpyNodeGetParams($node, &@out)"), CUDA("cuGraphMemcpyNodeGetParams($node, &@out)"),
    .expect = expect_copy,
};

OPERATION(KERNEL_NODE_GET) = {
    "kernel_node_get", GETS_FIELDS(OP_TRANSFER), .result_types = {"hipKernelNodeParams", "CUDA_KERNEL_NODE_PARAMS"},
    .fields = {{"grid", {"gridDim.x", "gridDimX"}}, {"block", {"blockDim.x", "blockDimX"}}},
    HIP("hipGraphKernelNodeGetParams($node, &@out)"), CUDA("cuGraphKernelNodeGetParams_v2($node, &@out)"),
    .expect = expect_kernel,
};

OPERATION(HOST_NODE_GET) = {
    "host_node_get", GETS_FIELDS(OP_MARK), .result_types = {"hipHostNodeParams", "CUDA_HOST_NODE_PARAMS"},
    .fields = {{"addr", {"userData", "userData"}}},
    HIP("hipGraphHostNodeGetParams($node, &@out)"), CUDA("cuGraphHostNodeGetParams($node, &@out)"),
    .expect = expect_subject,
};

OPERATION(RECORD_NODE_GET) = {
    "record_node_get", GETS_FIELDS(OP_EVENT_RECORD), .fields = {{"event"}},
    HIP("hipGraphEventRecordNodeGetEvent($node, (hipEvent_t *)&@event)"), CUDA("cuGraphEventRecordNodeGetEvent($node, (CUevent *)&@event)"),
    .expect = expect_subject,
};

OPERATION(WAIT_NODE_GET) = {
    "wait_node_get", GETS_FIELDS(OP_STREAM_WAIT), .fields = {{"event"}},
    HIP("hipGraphEventWaitNodeGetEvent($node, (hipEvent_t *)&@event)"), CUDA("cuGraphEventWaitNodeGetEvent($node, (CUevent *)&@event)"),
    .expect = expect_subject,
};

OPERATION(FREE_NODE_GET) = {
    "free_node_get", GETS_FIELDS(OP_FREE_ASYNC), .fields = {{"addr"}},
    HIP("hipGraphMemFreeNodeGetParams($node, &@addr)"), CUDA("cuGraphMemFreeNodeGetParams($node, (CUdeviceptr *)&@addr)"),
    .expect = expect_subject,
};

OPERATION(NODE_MEMORY) = {
    "node_memory", GETS(OP_MALLOC_ASYNC), .result = TYPE_ADDRESS, .makes = OBJECT_GRAPH_MEMORY,
    HIP("hipGraphMemAllocNodeGetParams($node, &@node_allocation) ?: @out = (char *)@node_allocation.dptr"),
    CUDA("cuGraphMemAllocNodeGetParams($node, &@node_allocation) ?: @out = @node_allocation.dptr"),
    .finish = finish_memory,
};

OPERATION(CHILD_NODE_COUNT) = {
    "child_node_count", FAMILY_GRAPH, {ARG_NODE}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"size_t", "size_t"},
    HIP_FORMS({"hipGraphChildGraphNodeGetGraph($node, &@open_graph) ?: hipGraphGetNodes(@open_graph, NULL, &@out)", .api = "hipGraphChildGraphNodeGetGraph"},
              READ("hipGraphChildGraphNodeGetGraph($node, _)")),
    CUDA("cuGraphChildGraphNodeGetGraph($node, &@open_graph) ?: cuGraphGetNodes(@open_graph, NULL, &@out)"),
    .judge = judge_child, .expect = expect_child,
};

OPERATION(NODE_ENABLE) = {
    "node_enable", FAMILY_GRAPH, {ARG_EXEC, ARG_NODE, ARG_ON}, FEATURE_RECENT, .changes = ARG_EXEC,
    HIP("hipGraphNodeSetEnabled($exec, $node, $on)"), CUDA("cuGraphNodeSetEnabled($exec, $node, $on)"),
    .judge = judge_enable, .finish = finish_enable,
};

OPERATION(NODE_IS_ENABLED) = {
    "node_is_enabled", FAMILY_GRAPH, {ARG_EXEC, ARG_NODE}, FEATURE_RECENT,
    .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP("hipGraphNodeGetEnabled($exec, $node, &@out)"), CUDA("cuGraphNodeGetEnabled($exec, $node, &@out)"),
    .judge = judge_enable, .expect = expect_enabled,
};

#define ON_KERNEL FEATURE_RECENT, .work = OP_TRANSFER, .judge = judge_priority

OPERATION(NODE_PRIORITY_SET) = {
    "node_priority_set", FAMILY_GRAPH, {ARG_NODE, ARG_PRIORITY}, ON_KERNEL, .changes = ARG_NODE,
    HIP("hipGraphKernelNodeSetAttribute($node, hipLaunchAttributePriority, &(hipLaunchAttributeValue){.priority = $priority})"),
    CUDA("cuGraphKernelNodeSetAttribute($node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &(CUlaunchAttributeValue){.priority = $priority})"),
    .finish = finish_priority,
};

OPERATION(NODE_PRIORITY) = {
    "node_priority", FAMILY_GRAPH, {ARG_NODE}, ON_KERNEL,
    .result = TYPE_PROPERTIES, .result_types = {"hipLaunchAttributeValue", "CUlaunchAttributeValue"},
    .fields = {{"priority", {"priority", "priority"}}},
    HIP("hipGraphKernelNodeGetAttribute($node, hipLaunchAttributePriority, &@out)"),
    CUDA("cuGraphKernelNodeGetAttribute($node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &@out)"),
    .expect = expect_priority,
};

OPERATION(NODE_ATTRIBUTES_COPY) = {
    "node_attributes_copy", FAMILY_GRAPH, {ARG_NODE, ARG_FROM_NODE}, ON_KERNEL, .changes = ARG_NODE,
    HIP("hipGraphKernelNodeCopyAttributes($from, $node)"), CUDA("cuGraphKernelNodeCopyAttributes($node, $from)"),
    .finish = finish_priority,
};
