/* The shape of a graph: changing its edges, removing nodes, and counting and finding them. */
#include "lib/program/model/capture.h"
#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(EDGE_OK) = {"edge.change", "two nodes of the graph", OK(TESTS), OK(CUDA), .distinct = true};
RULE(EDGE_TWICE) = {"edge.twice", "an edge that is there already", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(EDGE_MISSING) = {"edge.missing", "an edge that isn't there", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(EDGE_LOOP) = {"edge.loop", "an edge from a node to itself", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(NODE_REMOVE) = {"node.remove", "a node of a graph that neither allocates nor frees", OK(TESTS), OK(CUDA),
                     .distinct = true};
RULE(NODE_FIND) = {"node.find", "a question about a graph's shape", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(FROM_NODE) = {"from", TYPE_NODE};
PARAMETER(TO_NODE) = {"to", TYPE_NODE};
PARAMETER(PART) = {"of", TYPE_NUMBER, .optional = true, .narrow = true,
                   KEYWORDS({"nodes", 0}, {"roots", 1}, {"edges", 2})};
PARAMETER(SIDE) = {"side", TYPE_NUMBER, .optional = true, .narrow = true, KEYWORDS({"after", 0}, {"before", 1})};

static struct edge edge_of(const struct call *call) {
    return (struct edge){call_object(call, ARG_FROM_NODE)->index, call_object(call, ARG_TO_NODE)->index};
}

static bool may_prune(const struct model *model, const struct object *graph) {
    return !graph->nodes.has_memory && !capture_of_graph(model, graph->serial);
}

static void judge_edge(struct model *model, struct call *call) {
    const struct object *graph = call_object(call, ARG_GRAPH);
    if (!model_judge_as(model, call, RULE_EDGE_OK))
        return;
    bool adds = call->op == OP_EDGE_ADD;
    if (call_object(call, ARG_FROM_NODE)->parent != graph || call_object(call, ARG_TO_NODE)->parent != graph)
        call->rule = RULE_NODE_FOREIGN;
    else if (graph->nodes.is_opaque || (!adds && !may_prune(model, graph)))
        call->rule = RULE_GRAPH_UNSOUND;
    else if (adds && edge_of(call).from == edge_of(call).to)
        call->rule = RULE_EDGE_LOOP;
    else if ((nodes_find_edge(&graph->nodes, edge_of(call)) != NULL) == adds)
        call->rule = adds ? RULE_EDGE_TWICE : RULE_EDGE_MISSING;
}

static void finish_edge(struct model *model, struct call *call) {
    (void)model;
    struct nodes *nodes = &call_object(call, ARG_GRAPH)->nodes;
    const struct edge *edge = nodes_find_edge(nodes, edge_of(call));
    if (edge)
        ARRAY_REMOVE(nodes->edges, (size_t)(edge - nodes->edges.items), 1);
    else
        *ARRAY_PUSH(nodes->edges) = edge_of(call);
    nodes->was_pruned |= edge != NULL;
}

static void judge_remove(struct model *model, struct call *call) {
    if (!model_judge_as(model, call, RULE_NODE_REMOVE))
        return;
    const struct object *graph = call_object(call, ARG_NODE)->parent;
    if (!may_prune(model, graph) || graph->nodes.is_opaque)
        call->rule = RULE_GRAPH_UNSOUND;
}

/* The program may have several names for the node. */
static void finish_remove(struct model *model, struct call *call) {
    struct object *graph = call_object(call, ARG_NODE)->parent;
    uint32_t index = call_object(call, ARG_NODE)->index;
    nodes_remove(&graph->nodes, index);
    ARRAY_EACH (handle, graph->dependents)
        if ((*handle)->index == index)
            model_destroy(model, *handle);
}

/* The call's graph, or its node's. */
static struct object *graph_of(const struct call *call) {
    return call_object(call, ARG_GRAPH) ?: call_object(call, ARG_NODE)->parent;
}

static struct node_search search(const struct call *call) {
    const struct nodes *nodes = &graph_of(call)->nodes;
    if (operation_takes(call->op, ARG_SIDE))
        return nodes_find_neighbours(nodes, call_object(call, ARG_NODE)->index, call_value(call, ARG_SIDE));
    if (!operation_takes(call->op, ARG_PART) || call_value(call, ARG_PART) == 1)
        return nodes_find_ends(nodes, true);
    return (struct node_search){call_value(call, ARG_PART) ? nodes->edges.count : nodes_count(nodes)};
}

/* CUDA refuses a list with room for nothing. */
static void judge_count(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_NODE_FIND) && !search(call).count && model->target.vendor == VENDOR_CUDA)
        call->skip = SKIP_UNBOUND;
}

static void expect_count(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the count", graph_of(call)->nodes.is_opaque ? IS_USUALLY : IS_EQUAL,
                                           search(call).count});
}

/* No runtime says in which order it lists nodes, so the program can name one only if there is no other. */
static void judge_find(struct model *model, struct call *call) {
    if (call->null_output ||
        (model_judge_as(model, call, RULE_NODE_FIND) && (search(call).count != 1 || graph_of(call)->nodes.is_opaque)))
        call->skip = SKIP_UNBOUND;
}

static void finish_find(struct model *model, struct call *call) {
    model_make_dependent(model, call, graph_of(call), 0)->index = search(call).last;
}

static void judge_in_clone(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_NODE_FIND) && !nodes_find_named(call, ARG_GRAPH))
        call->rule = RULE_GRAPH_UNSOUND;
}

static void finish_in_clone(struct model *model, struct call *call) {
    model_make_dependent(model, call, graph_of(call), 0)->index = call_object(call, ARG_NODE)->index;
}

/* clang-format off */
#define EDGE(function, type) function "($graph, &(" type "){$from}, &(" type "){$to}, 1)"
#define HIP_EDGE(function) \
    HIP_FORMS({EDGE(function, "hipGraphNode_t")}, \
              READ(function "($graph, (hipGraphNode_t[]){$from}, (hipGraphNode_t[]){$to}, $dependencies)"))
#define TWO_NODES(calls) "$g = graph_create;$k = empty_node graph=$g;$l = empty_node graph=$g after=$k;" calls "graph_destroy graph=$g;"

OPERATION(EDGE_ADD) = {
    "edge_add", FAMILY_GRAPH, {ARG_GRAPH, ARG_FROM_NODE, ARG_TO_NODE}, FEATURE_RECENT,
    .changes = ARG_GRAPH, .adds_edge = true, .safety = SAFE_IN_CAPTURE,
    HIP_EDGE("hipGraphAddDependencies"), CUDA(EDGE("cuGraphAddDependencies", "CUgraphNode")),
    MOVES({0, RULE_EDGE_TWICE, .script = TWO_NODES("edge_add graph=$g from=$k to=$l;")},
          {0, RULE_EDGE_LOOP, .script = TWO_NODES("edge_add graph=$g from=$k to=$k;")},
          {0, RULE_GRAPH_CYCLE, .script = TWO_NODES("edge_add graph=$g from=$l to=$k;graph_instantiate graph=$g;")}),
    .judge = judge_edge, .finish = finish_edge,
};

OPERATION(EDGE_REMOVE) = {
    "edge_remove", FAMILY_GRAPH, {ARG_GRAPH, ARG_FROM_NODE, ARG_TO_NODE}, FEATURE_RECENT,
    .changes = ARG_GRAPH,
    HIP_EDGE("hipGraphRemoveDependencies"), CUDA(EDGE("cuGraphRemoveDependencies", "CUgraphNode")),
    MOVES({0, RULE_EDGE_MISSING, .script = TWO_NODES("edge_remove graph=$g from=$l to=$k;")}),
    .judge = judge_edge, .finish = finish_edge,
};

OPERATION(NODE_DESTROY) = {
    "node_destroy", FAMILY_GRAPH, {ARG_NODE}, FEATURE_RECENT,
    .destroys = ARG_NODE,
    HIP("hipGraphDestroyNode($node)"), CUDA("cuGraphDestroyNode($node)"),
    .judge = judge_remove, .finish = finish_remove,
};

/* It asks for the count, and then for the list, as applications do. */
#define COUNTS FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"size_t", "size_t"}, .safety = SAFE_IN_CAPTURE, \
    .judge = judge_count, .expect = expect_count
#define LISTS(function, subject, type) \
    function "(" subject ", NULL, &@out) ?: make_room(&@some_room, @out) ?: " \
    function "(" subject ", (" type " *)@some_room, &@out)"
#define GRAPH_LISTS(prefix, type) \
    {LISTS(prefix "GraphGetNodes", "$graph", type), ARG_PART, 0}, {LISTS(prefix "GraphGetRootNodes", "$graph", type), ARG_PART, 1}, \
    {prefix "GraphGetEdges($graph, NULL, NULL, &@out) ?: make_room(&@some_room, @out) ?: " \
     prefix "GraphGetEdges($graph, (" type " *)@some_room, (" type " *)@some_room, &@out)", ARG_PART, 2}
#define NODE_LISTS(prefix, type) \
    {LISTS(prefix "GraphNodeGetDependentNodes", "$node", type), ARG_SIDE, 0}, {LISTS(prefix "GraphNodeGetDependencies", "$node", type), ARG_SIDE, 1}

OPERATION(GRAPH_COUNT) = {
    "graph_count", FAMILY_GRAPH, {ARG_GRAPH, ARG_PART}, COUNTS,
    HIP_FORMS(GRAPH_LISTS("hip", "hipGraphNode_t")), CUDA_FORMS(GRAPH_LISTS("cu", "CUgraphNode")),
};

OPERATION(NODE_COUNT) = {
    "node_count", FAMILY_GRAPH, {ARG_NODE, ARG_SIDE}, COUNTS,
    HIP_FORMS(NODE_LISTS("hip", "hipGraphNode_t")), CUDA_FORMS(NODE_LISTS("cu", "CUgraphNode")),
};

#define FINDS FEATURE_RECENT, .result = TYPE_NODE, .makes = OBJECT_NODE, .safety = SAFE_IN_CAPTURE
#define NEIGHBOURS(prefix) \
    {prefix "GraphNodeGetDependentNodes($node, &@out, &(size_t){1})", ARG_SIDE, 0}, \
    {prefix "GraphNodeGetDependencies($node, &@out, &(size_t){1})", ARG_SIDE, 1}

OPERATION(GRAPH_ROOT) = {
    "graph_root", FAMILY_GRAPH, {ARG_GRAPH}, FINDS,
    HIP("hipGraphGetRootNodes($graph, &@out, &(size_t){1})"), CUDA("cuGraphGetRootNodes($graph, &@out, &(size_t){1})"),
    .judge = judge_find, .finish = finish_find,
};

OPERATION(NODE_NEIGHBOUR) = {
    "node_neighbour", FAMILY_GRAPH, {ARG_NODE, ARG_SIDE}, FINDS,
    HIP_FORMS(NEIGHBOURS("hip")), CUDA_FORMS(NEIGHBOURS("cu")),
    .judge = judge_find, .finish = finish_find,
};

OPERATION(NODE_IN_CLONE) = {
    "node_in_clone", FAMILY_GRAPH, {ARG_NODE, ARG_GRAPH}, FINDS,
    HIP("hipGraphNodeFindInClone(&@out, $node, $graph)"), CUDA("cuGraphNodeFindInClone(&@out, $node, $graph)"),
    .judge = judge_in_clone, .finish = finish_in_clone,
};
