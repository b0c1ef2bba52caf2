/* User objects, whose references a graph can hold. Their destructor does nothing. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(USER_OBJECT_OK) = {"user-object.held", "a user object that the program holds", OK(TESTS), OK(CUDA),
                        .distinct = true};

PARAMETER(USER_OBJECT) = {"object", TYPE_USER_OBJECT};
PARAMETER(MOVE) = {"move", TYPE_NUMBER, .optional = true, .narrow = true, KEYWORDS({"no", 0}, {"yes", 1})};

/* A graph's settings count its references to each object, by that one's serial number. */
static uint64_t references_of_graph(const struct call *call) {
    const uint64_t *count =
        settings_find(&call_object(call, ARG_GRAPH)->settings, call_object(call, ARG_USER_OBJECT)->serial);
    return count ? *count : 0;
}

static void judge_any(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_USER_OBJECT_OK) &&
        (call_value(call, ARG_MOVE) > 1 || (call->op == OP_GRAPH_RELEASE_OBJECT && !references_of_graph(call))))
        call->rule = RULE_GRAPH_UNSOUND;
}

static void finish_create(struct model *model, struct call *call) {
    model_make(model, call, 0)->references = 1;
}

static void finish_retain(struct model *model, struct call *call) {
    (void)model;
    call_object(call, ARG_USER_OBJECT)->references++;
}

static void finish_release(struct model *model, struct call *call) {
    if (!--call_object(call, ARG_USER_OBJECT)->references)
        model_destroy(model, call_object(call, ARG_USER_OBJECT));
}

static void finish_in_graph(struct model *model, struct call *call) {
    settings_put(&call_object(call, ARG_GRAPH)->settings, call_object(call, ARG_USER_OBJECT)->serial,
                 operation_takes(call->op, ARG_MOVE) ? references_of_graph(call) + 1 : references_of_graph(call) - 1);
    if (call_value(call, ARG_MOVE))
        finish_release(model, call);
}

/* clang-format off */
#define HELD(calls) "$u = user_object_create;$g = graph_create;empty_node graph=$g;" calls
#define RUNS "$x = graph_instantiate graph=$g;graph_launch exec=$x~;"

OPERATION(USER_OBJECT_CREATE) = {
    "user_object_create", FAMILY_GRAPH, {ARG_NONE}, FEATURE_RECENT,
    .result = TYPE_USER_OBJECT, .makes = OBJECT_USER_OBJECT, .safety = SAFE_IN_CAPTURE,
    HIP_FORMS({"idler(&@host_function) ?: hipUserObjectCreate(&@out, &@host_function, @host_function, 1, 1)"}),
    CUDA("idler(&@host_function) ?: cuUserObjectCreate(&@out, &@host_function, @host_function, 1, 1)"),
    MOVES({1, RULE_USER_OBJECT_OK, .script = HELD("graph_retain_object graph=$g object=$u move=yes;" RUNS
           "<$h = graph_clone graph=$g;{graph_destroy graph=$h;|graph_destroy graph=$g;|stream_sync~;exec_destroy exec=$x;}|"
           "{graph_destroy graph=$g;|stream_sync~;exec_destroy exec=$x;}>")},
          {1, RULE_USER_OBJECT_OK, .script = HELD("user_object_retain object=$u;graph_retain_object graph=$g object=$u;" RUNS
           "<graph_release_object graph=$g object=$u;|>"
           "{user_object_release object=$u;|user_object_release object=$u;|graph_destroy graph=$g;|stream_sync~;exec_destroy exec=$x;}")}),
    .judge = judge_any, .finish = finish_create,
};

OPERATION(USER_OBJECT_RETAIN) = {
    "user_object_retain", FAMILY_GRAPH, {ARG_USER_OBJECT}, FEATURE_RECENT, .changes = ARG_USER_OBJECT,
    HIP("hipUserObjectRetain($object, 1)"), CUDA("cuUserObjectRetain($object, 1)"),
    .judge = judge_any, .finish = finish_retain,
};

OPERATION(USER_OBJECT_RELEASE) = {
    "user_object_release", FAMILY_GRAPH, {ARG_USER_OBJECT}, FEATURE_RECENT, .destroys = ARG_USER_OBJECT,
    HIP("hipUserObjectRelease($object, 1)"), CUDA("cuUserObjectRelease($object, 1)"),
    .judge = judge_any, .finish = finish_release,
};

OPERATION(GRAPH_RETAIN_OBJECT) = {
    "graph_retain_object", FAMILY_GRAPH, {ARG_GRAPH, ARG_USER_OBJECT, ARG_MOVE}, FEATURE_RECENT,
    .changes = ARG_USER_OBJECT, .safety = SAFE_IN_CAPTURE,
    HIP("hipGraphRetainUserObject($graph, $object, 1, $move)"), CUDA("cuGraphRetainUserObject($graph, $object, 1, $move)"),
    .judge = judge_any, .finish = finish_in_graph,
};

OPERATION(GRAPH_RELEASE_OBJECT) = {
    "graph_release_object", FAMILY_GRAPH, {ARG_GRAPH, ARG_USER_OBJECT}, FEATURE_RECENT, .changes = ARG_USER_OBJECT,
    HIP("hipGraphReleaseUserObject($graph, $object, 1)"), CUDA("cuGraphReleaseUserObject($graph, $object, 1)"),
    .judge = judge_any, .finish = finish_in_graph,
};
