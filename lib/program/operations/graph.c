/* Graphs as a whole, and the executable graphs that come of them. */
#include "lib/program/model/capture.h"
#include "lib/program/model/graph_run.h"
#include "lib/program/model/nodes.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

/* clang-format off */
#define TRAIT(id, situation) {id, situation, OK(TESTS), OK(CUDA), .distinct = true}
/* clang-format on */

RULE(GRAPH_OK) = {"graph.ok", "a graph that no capture is adding to", OK(TESTS), OK(CUDA)};
RULE(GRAPH_LAUNCH) = {"graph.launch", "a graph that hasn't run yet", OK(HEADER), OK(CUDA), .distinct = true};
RULE(GRAPH_RELAUNCH) = {"graph.relaunch", "a graph that has run before", OK(HEADER), OK(CUDA), .distinct = true};
RULE(GRAPH_BUSY) = {"graph.destroy-busy", "a graph whose launch was not waited for", OK(CUDA), OK(CUDA),
                    .distinct = true};
RULE(GRAPH_RELEASED_LATE) = {"graph.destroy-launched", "a graph with branches or memory that has been launched",
                             OK(TESTS), OK(CUDA), .distinct = true};
RULE(GRAPH_NODES) = TRAIT("graph.nodes", "a chain of nodes that were added one by one");
RULE(GRAPH_BRANCHES) = TRAIT("graph.branches", "a graph that has branches");
RULE(GRAPH_HOST) = TRAIT("graph.host-node", "a graph that calls a host function");
RULE(GRAPH_ROWS) = TRAIT("graph.rows", "a graph that sets or copies rows");
RULE(GRAPH_SYMBOLS) = TRAIT("graph.symbols", "a graph that copies to or from a symbol");
RULE(GRAPH_EVENTS) = TRAIT("graph.events", "a graph that records or waits for an event");
RULE(GRAPH_CHILD) = TRAIT("graph.child", "a graph that has a child graph");
RULE(GRAPH_CHANGED) = TRAIT("graph.changed", "a graph with a node whose parameters were changed");
RULE(GRAPH_DISABLED) = TRAIT("graph.disabled", "a graph with a node that is disabled");
RULE(GRAPH_MEMORY) = TRAIT("graph.memory", "a graph that allocates or frees");
RULE(GRAPH_FREES_IN_THREADS) = TRAIT("graph.frees-in-blocking-stream",
                                     "a graph that frees, on a blocking stream, where there are other threads");
RULE(GRAPH_LARGE) = TRAIT("graph.large", "a graph of more than 1,024 nodes");
RULE(GRAPH_HUGE) = TRAIT("graph.huge", "a graph of more than 16,384 nodes");
RULE(GRAPH_CHILD_IN_BRANCH) = TRAIT("graph.child-in-branch", "a graph that has branches and a child graph");
RULE(GRAPH_ROOTS) = TRAIT("graph.roots", "a graph with several roots, behind work that was not waited for");
RULE(GRAPH_ALLOCATES_AGAIN) = {"graph.allocates-again",
                               "a graph whose memory was freed outside it since its last launch", OK(CUDA), OK(CUDA),
                               .distinct = true};
RULE(GRAPH_AUTO_FREE) = {
    "graph.auto-free",
    "a graph that frees its memory at each launch, while another's is allocated or there are other threads", OK(HEADER),
    OK(CUDA), .distinct = true};
RULE(GRAPH_MEMORY_AGAIN) = {"graph.instantiate-again",
                            "a graph that allocates or frees, whose executable graph was destroyed", OK(CUDA), OK(CUDA),
                            .distinct = true};
RULE(GRAPH_SIDE_STREAMS) = {"graph.side-streams", "a graph whose branches have run", OK(TESTS), OK(CUDA)};
RULE(GRAPH_CYCLE) = {"graph.cycle", "a graph whose edges form a cycle", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(GRAPH_UNSOUND) = {"graph.unsound", "a graph or node that the vendors don't allow there", UB, UB};
RULE(GRAPH_BAD_MEMORY) = {"graph.bad-memory", "a graph that allocates what is allocated, or frees what isn't", UB, UB};
RULE(GRAPH_EMPTY_WORK) = {"graph.empty-work", "a node of no bytes", ANY, ANY, .formerly = {RULE_ZERO_SIZE}};
RULE(UPDATE_OK) = {"update.alike", "a graph that differs only in what may be updated", OK(TESTS), OK(CUDA),
                   .distinct = true};
RULE(UPDATE_ROWS) = {"update.rows", "a graph that differs only in what may be updated, and sets rows", OK(CUDA),
                     OK(CUDA), .distinct = true};
RULE(UPDATE_SYMBOL) = TRAIT("update.to-symbol",
                            "a graph that differs only in what may be updated, and copies to a symbol");
RULE(UPDATE_CHILD) = TRAIT("update.child", "an update of a graph that has a child graph");
RULE(UPDATE_OTHER_API) = {"update.other-api", "a change that a runtime may refuse, of a copy node of the other API",
                          ANY, ANY};
RULE(UPDATE_OTHER_SHAPE) = {"update.other-shape", "a graph with another number of nodes", FAIL(TESTS, EUPDATE),
                            FAIL(CUDA, EUPDATE)};
RULE(UPDATE_UNSURE) = {"update.unsure", "a change that a runtime may refuse", ANY, ANY};
RULE(GRAPH_POOL) = {"graph.pool", "the memory that a device keeps for graphs", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(EXEC_FLAGS) = {"flags",
                         TYPE_NUMBER,
                         .optional = true,
                         .narrow = true,
                         .is_flags = true,
                         KEYWORDS({"default", 0}, {"auto_free",
                                                   1,
                                                   {"hipGraphInstantiateFlagAutoFreeOnLaunch",
                                                    "CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH"}})};
PARAMETER(GRAPH_ATTRIBUTE) = {
    "attribute", TYPE_NUMBER, .optional = true, .narrow = true,
    KEYWORDS({"used", 0, {"hipGraphMemAttrUsedMemCurrent", "CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT"}},
             {"most_used", 1, {"hipGraphMemAttrUsedMemHigh", "CU_GRAPH_MEM_ATTR_USED_MEM_HIGH"}},
             {"reserved", 2, {"hipGraphMemAttrReservedMemCurrent", "CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT"}},
             {"most_reserved", 3, {"hipGraphMemAttrReservedMemHigh", "CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH"}})};

/* For a call that copies a whole graph. A runtime may look at the nodes' memory as early as this. */
static bool judge_whole(struct model *model, struct call *call, enum rule_id plain) {
    const struct object *graph = call_object(call, ARG_GRAPH);
    if (!call_may_use(call, ARG_GRAPH))
        return false;
    if (call->rule == RULE_OK)
        call->rule = graph_find_trait(&graph->nodes) ?: plain;
    graph_judge_nodes(model, call, graph);
    if (capture_of_graph(model, graph->serial))
        call->rule = RULE_CAPTURE_UNSAFE;
    return model_finds_valid(model, call);
}

static bool has_exec(const struct model *model, const struct object *graph) {
    for (const struct object *exec = model->live[OBJECT_EXEC]; exec; exec = exec->next)
        if (exec->nodes.source == graph->serial)
            return true;
    return false;
}

static void judge_instantiate(struct model *model, struct call *call) {
    const struct object *graph = call_object(call, ARG_GRAPH);
    if (!judge_whole(model, call, RULE_CAPTURE_OK))
        return;
    if (graph->nodes.has_memory && has_exec(model, graph))
        call->rule = RULE_GRAPH_UNSOUND;
    else if (call_value(call, ARG_EXEC_FLAGS) > 1)
        call->rule = RULE_BAD_FLAGS;
    else if (graph->nodes.has_memory && graph->nodes.was_instantiated && model_finds_valid(model, call))
        call->rule = RULE_GRAPH_MEMORY_AGAIN;
}

static void judge_clone(struct model *model, struct call *call) {
    if (judge_whole(model, call, RULE_GRAPH_OK) && call_object(call, ARG_GRAPH)->nodes.has_memory)
        call->rule = RULE_GRAPH_UNSOUND;
}

static void judge_print(struct model *model, struct call *call) {
    judge_whole(model, call, RULE_GRAPH_OK);
}

static void finish_copy(struct model *model, struct call *call) {
    struct object *copy = model_make(model, call, 0);
    copy->flags = call_value(call, ARG_EXEC_FLAGS);
    copy->recorded = copy->kind == OBJECT_EXEC ? memory_new(1, sizeof *copy->recorded) : NULL;
    nodes_copy(&copy->nodes, call_object(call, ARG_GRAPH));
    call_object(call, ARG_GRAPH)->nodes.was_instantiated |= copy->kind == OBJECT_EXEC;
}

static void judge_launch(struct model *model, struct call *call) {
    const struct object *exec = call_object(call, ARG_EXEC);
    if (!call_may_use(call, ARG_EXEC))
        return;
    call->rule = exec->used ? RULE_GRAPH_RELAUNCH : RULE_GRAPH_LAUNCH;
    call->stream = model_stream(model, call);
    if (call->stream)
        graph_judge_run(model, call, exec);
}

static void begin_launch(struct model *model, struct call *call) {
    graph_begin_run(model, call, call_object(call, ARG_EXEC));
}

static void finish_launch(struct model *model, struct call *call) {
    struct nodes *nodes = &call_object(call, ARG_EXEC)->nodes;
    ARRAY_EACH (node, nodes->list)
        nodes->ran_in_part |= node->is_disabled;
    graph_finish_run(model, call, call_object(call, ARG_EXEC));
    clock_advance(call_object(call, ARG_EXEC)->recorded, call->stream->index, call->tick);
}

static void judge_upload(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_GRAPH_OK))
        graph_judge_nodes(model, call, call_object(call, ARG_EXEC));
}

static void finish_upload(struct model *model, struct call *call) {
    (void)model;
    order_note_command(call->stream);
}

static void judge_destroy(struct model *model, struct call *call) {
    const struct object *graph = call_object(call, operation_get(call->op)->destroys);
    if (!call_may_use(call, operation_get(call->op)->destroys))
        return;
    if (capture_of_graph(model, graph->serial))
        call->rule = RULE_CAPTURE_UNSAFE;
    else if (graph->recorded && graph->recorded->width && (graph->nodes.has_memory || nodes_branch(&graph->nodes)))
        call->rule = RULE_GRAPH_RELEASED_LATE;
    else if (graph->recorded && !clock_covers(&model->order.finished, graph->recorded))
        call->rule = RULE_GRAPH_BUSY;
    else
        call->rule = graph_find_trait(&graph->nodes) ?: RULE_CAPTURE_OK;
}

static void judge_update(struct model *model, struct call *call) {
    const struct object *exec = call_object(call, ARG_EXEC), *graph = call_object(call, ARG_GRAPH);
    if (!call_may_use(call, ARG_EXEC) || !judge_whole(model, call, RULE_GRAPH_OK))
        return;
    if (exec->nodes.has_memory || graph->nodes.has_memory || exec->device != graph->device) {
        call->rule = RULE_GRAPH_UNSOUND;
    } else if (nodes_can_become(&exec->nodes, &graph->nodes)) {
        call->rule = graph_rule_for_update(model, exec, &graph->nodes) ?: RULE_UPDATE_OK;
    } else if (graph_rule_for_update(model, exec, &graph->nodes) == RULE_UPDATE_OTHER_API ||
               graph_rule_for_update(model, exec, &exec->nodes) == RULE_UPDATE_OTHER_API) {
        call->rule = RULE_UPDATE_OTHER_API;
    } else {
        bool are_known = !exec->nodes.is_opaque && !graph->nodes.is_opaque;
        call->rule = are_known && nodes_count(&exec->nodes) != nodes_count(&graph->nodes) ? RULE_UPDATE_OTHER_SHAPE
                                                                                          : RULE_UPDATE_UNSURE;
    }
    /* A runtime may look at the memory that the old nodes had. */
    if (model_finds_valid(model, call))
        graph_judge_nodes(model, call, exec);
}

static void finish_update(struct model *model, struct call *call) {
    (void)model;
    struct nodes *nodes = &call_object(call, ARG_EXEC)->nodes;
    if (call->rule == RULE_UPDATE_CHILD)
        nodes->suspect = call->rule;
    else if (nodes->ran_in_part)
        nodes->suspect = RULE_NODE_SWITCH;
    for (size_t i = 0; i < nodes->list.count; i++)
        node_become(&nodes->list.items[i], node_copy(&call_object(call, ARG_GRAPH)->nodes.list.items[i]));
}

static void judge_plainly(struct model *model, struct call *call) {
    model_judge_as(model, call, RULE_GRAPH_OK);
}

static void expect_flags(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the flags", IS_EQUAL, call_object(call, ARG_EXEC)->flags});
}

static void judge_pool(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_GRAPH_POOL) && call_value(call, ARG_GRAPH_ATTRIBUTE) > 3)
        call->rule = RULE_BAD_FLAGS;
}

/* Only memory whose launch has finished is sure to count. */
static void expect_graph_memory(const struct model *model, struct call *call) {
    uint64_t backed = 0;
    for (const struct object *memory = model->live[OBJECT_GRAPH_MEMORY]; memory; memory = memory->next)
        if (memory->is_backed && (uint64_t)memory->device == call_value(call, ARG_DEVICE) &&
            model_has_finished(model, memory->timeline->index, memory->tick))
            backed += memory->size;
    if (backed && model->threads == 1 && call_value(call, ARG_GRAPH_ATTRIBUTE) % 2 == 0)
        call_expect(call, (struct expectation){"the graphs' memory", IS_AT_LEAST, backed});
}

/* clang-format off */

OPERATION(GRAPH_CREATE) = {
    "graph_create", FAMILY_GRAPH, {ARG_NONE}, FEATURE_RECENT,
    .result = TYPE_GRAPH, .makes = OBJECT_GRAPH, .safety = SAFE_IN_CAPTURE,
    HIP("hipGraphCreate(&@out, 0)"), CUDA("cuGraphCreate(&@out, 0)"),
    .judge = judge_plainly,
};

OPERATION(GRAPH_CLONE) = {
    "graph_clone", FAMILY_GRAPH, {ARG_GRAPH}, FEATURE_RECENT,
    .result = TYPE_GRAPH, .makes = OBJECT_GRAPH, .uses_nodes = true,
    HIP("hipGraphClone(&@out, $graph)"), CUDA("cuGraphClone(&@out, $graph)"),
    .judge = judge_clone, .finish = finish_copy,
};

OPERATION(GRAPH_PRINT) = {
    "graph_print", FAMILY_GRAPH, {ARG_GRAPH}, FEATURE_RECENT, .uses_nodes = true,
    HIP_FORMS({"hipGraphDebugDotPrint($graph, \"/dev/null\", 1)"}, READ("hipGraphDebugDotPrint($graph, _, _)")),
    CUDA("cuGraphDebugDotPrint($graph, \"/dev/null\", 1)"),
    .judge = judge_print,
};

OPERATION(GRAPH_INSTANTIATE) = {
    "graph_instantiate", FAMILY_GRAPH, {ARG_GRAPH, ARG_EXEC_FLAGS},
    .result = TYPE_EXEC, .makes = OBJECT_EXEC, .uses_nodes = true, .safety = SAFE_IF_ALLOWED,
    HIP_FORMS({"hipGraphInstantiateWithFlags(&@out, $graph, $flags)"},
              {"hipGraphInstantiate(&@out, $graph, NULL, NULL, 0)"},
              {"hipGraphInstantiateWithParams(&@out, $graph, &(hipGraphInstantiateParams){.flags = $flags})"},
              READ("hipGraphInstantiate(&@out, $graph, _, _, _)")),
    CUDA("cuGraphInstantiateWithFlags(&@out, $graph, $flags)"),
    .judge = judge_instantiate, .finish = finish_copy,
};

OPERATION(GRAPH_UPLOAD) = {
    "graph_upload", FAMILY_GRAPH, {ARG_EXEC, ARG_STREAM}, FEATURE_RECENT,
    .changes = ARG_EXEC, .uses_nodes = true,
    HIP("hipGraphUpload($exec, $stream)"), CUDA("cuGraphUpload($exec, $stream)"),
    .judge = judge_upload, .finish = finish_upload,
};

OPERATION(GRAPH_LAUNCH) = {
    "graph_launch", FAMILY_GRAPH, {ARG_EXEC, ARG_STREAM},
    .changes = ARG_EXEC, .uses_nodes = true, .safety = SAFE_IF_ALLOWED,
    HIP_FORMS({"hipGraphLaunch($exec, $stream)"}, SPT("hipGraphLaunch_spt($exec, $stream)")),
    CUDA("cuGraphLaunch($exec, $stream)"),
    .judge = judge_launch, .begin = begin_launch, .finish = finish_launch,
};

OPERATION(EXEC_UPDATE) = {
    "exec_update", FAMILY_GRAPH, {ARG_EXEC, ARG_GRAPH}, FEATURE_RECENT,
    .changes = ARG_EXEC, .uses_nodes = true,
    HIP("hipGraphExecUpdate($exec, $graph, &@refused_node, &@update_result)"),
    CUDA("cuGraphExecUpdate_v2($exec, $graph, &@update_info)"),
    MOVES({0, RULE_UPDATE_OTHER_SHAPE, .script = "$g = graph_create;empty_node graph=$g;$x = graph_instantiate graph=$g;"
           "empty_node graph=$g;exec_update exec=$x graph=$g;graph_launch exec=$x~;stream_sync~;exec_destroy exec=$x;graph_destroy graph=$g;"}),
    .judge = judge_update, .finish = finish_update,
};

OPERATION(EXEC_FLAGS) = {
    "exec_flags", FAMILY_GRAPH, {ARG_EXEC}, FEATURE_RECENT,
    .result = TYPE_NUMBER, .result_types = {"unsigned long long", "cuuint64_t"},
    HIP("hipGraphExecGetFlags($exec, &@out)"), CUDA("cuGraphExecGetFlags($exec, &@out)"),
    .judge = judge_plainly, .expect = expect_flags,
};

OPERATION(GRAPH_DESTROY) = {
    "graph_destroy", FAMILY_GRAPH, {ARG_GRAPH},
    .destroys = ARG_GRAPH, .safety = SAFE_IF_ALLOWED,
    HIP("hipGraphDestroy($graph)"),
    CUDA("cuGraphDestroy($graph)"),
    .judge = judge_destroy,
};

OPERATION(EXEC_DESTROY) = {
    "exec_destroy", FAMILY_GRAPH, {ARG_EXEC},
    .destroys = ARG_EXEC, .safety = SAFE_IF_ALLOWED,
    HIP("hipGraphExecDestroy($exec)"),
    CUDA("cuGraphExecDestroy($exec)"),
    .judge = judge_destroy,
};

OPERATION(GRAPH_MEMORY) = {
    "graph_memory", FAMILY_GRAPH, {ARG_GRAPH_ATTRIBUTE, ARG_DEVICE}, FEATURE_RECENT | FEATURE_POOLS,
    .result = TYPE_NUMBER, .result_types = {"uint64_t", "uint64_t"},
    HIP("hipDeviceGetGraphMemAttribute($device, $attribute, &@out)"),
    CUDA("cuDeviceGetGraphMemAttribute($device, $attribute, &@out)"),
    .judge = judge_pool, .expect = expect_graph_memory,
};

OPERATION(GRAPH_MEMORY_TRIM) = {
    "graph_memory_trim", FAMILY_GRAPH, {ARG_DEVICE}, FEATURE_RECENT | FEATURE_POOLS,
    HIP("hipDeviceGraphMemTrim($device)"), CUDA("cuDeviceGraphMemTrim($device)"),
    .judge = judge_pool,
};

OPERATION(GRAPH_MEMORY_FORGET) = {
    "graph_memory_forget", FAMILY_GRAPH, {ARG_DEVICE}, FEATURE_RECENT | FEATURE_POOLS,
    HIP("hipDeviceSetGraphMemAttribute($device, hipGraphMemAttrUsedMemHigh, &(uint64_t){0})"),
    CUDA("cuDeviceSetGraphMemAttribute($device, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &(uint64_t){0})"),
    MOVES({1, RULE_GRAPH_POOL, .script = "{graph_memory_forget device=@;|graph_memory_trim device=@;|"
           "graph_memory device=@ attribute=<used|most_used|reserved|most_reserved>;}"}),
    .judge = judge_pool,
};
