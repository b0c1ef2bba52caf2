/* Moves that make one call, or a few, tens of thousands of times with no wait between: on streams, or into a graph. */
#include "lib/base/memory.h"
#include "lib/program/cursor.h"
#include "lib/program/generator/state.h"

/* They have two streams, $s and $t, with an event and 64 bytes for each, and the pinned memory $b. */
static const struct {
    const char *calls;
    bool can_be_captured;
    enum rule_id rule;
} bodies[] = {
    {"host_function stream=$s;", true, RULE_CALLBACK},
    {"mark addr=$b stream=$s;", false, RULE_CALLBACK},
    {"mark_by_callback addr=$b stream=$s;", false, RULE_CALLBACK},
    {"memset_async addr=$d size=64 value=7 stream=$s;", true},
    {"fill addr=$d size=64 seed=! stream=$s;", true},
    {"copy_async dst=<$c|$b> src=$d size=64 stream=$s;", true},
    {"event_record event=$e stream=$s;"},
    {"stream_wait stream=$s event=$f;"},
    {"stream_query stream=$s;spin time=1us stream=$s;"},
    {"$p = malloc_async size=64 stream=$s;free_async addr=$p stream=$s;", false, RULE_POOL_OK},
    {"$v = event_create;event_record event=$v stream=$s;event_destroy event=$v;"},
    {"graph_launch exec=$y stream=$s;", false, RULE_GRAPH_NODES},
    {"write_value addr=$d value=1 stream=$s;", false, RULE_VALUE_WRITE},
    {"fill addr=$d size=64 seed=! stream=$s;event_record event=$e stream=$s;stream_wait stream=$t event=$e;"
     "fill addr=$c size=64 seed=! stream=$t;event_record event=$f stream=$t;stream_wait stream=$s event=$f;",
     true},
    {"fill addr=$d size=64 seed=! stream=$s;fill addr=$c size=64 seed=!;"},
};

#define BEFORE                                                                                                         \
    "$s = stream_create< flags=nonblocking|>;$t = stream_create flags=nonblocking;$e = event_create< flags=untimed|>;" \
    "$f = event_create< flags=untimed|>;$d = malloc size=64;$c = malloc size=64;$b = host_alloc size=64;"              \
    "$h = graph_create;memset_node addr=$d size=64 value=3 graph=$h;$y = graph_instantiate graph=$h;"                  \
    "fill addr=$d size=64 seed=! stream=$s;stream_sync stream=$s;event_record event=$f stream=$t;"
#define AFTER                                                                                                          \
    "check addr=$d size=64 stream=$s;{stream_sync stream=$s;stream_destroy stream=$s;|stream_sync stream=$t;"          \
    "stream_destroy stream=$t;|event_destroy event=$e;|event_destroy event=$f;}stream_sync;exec_destroy exec=$y;"      \
    "graph_destroy graph=$h;free addr=$d;free addr=$c;host_free addr=$b;"
#define RUNS_GRAPH                                                                                                     \
    "<$k = graph_clone graph=$g;graph_destroy graph=$k;|>$x = graph_instantiate graph=$g;"                             \
    "{graph_destroy graph=$g;|graph_launch exec=$x stream=$s;stream_sync stream=$s;}exec_destroy exec=$x;"

/* A move of many calls comes at most once in a program. */
static bool may_go_deep(const struct generator *generator) {
    return !generator->request->calls && !generator->depth && !generator->has_gone_deep;
}

static bool write_deep(struct generator *generator, const char *before, unsigned rounds, const char *calls,
                       const char *after) {
    struct text script = {0};
    text_print(&script, BEFORE "%srepeat %u;%send;%s" AFTER, before, rounds, calls, after);
    generator->has_gone_deep = generator_expand_script(generator, text_string(&script));
    text_free(&script);
    return generator->has_gone_deep;
}

static bool repeat_on_streams(struct generator *generator) {
    static const unsigned rounds[] = {5000, 70000, 70000};
    size_t drawn = generator_below(generator, COUNT_OF(bodies));
    unsigned count = rounds[generator_below(generator, COUNT_OF(rounds))];
    if (bodies[drawn].rule == RULE_CALLBACK && generator_avoids(generator, RULE_CALLBACK_BACKLOG))
        count = 1000;
    return may_go_deep(generator) && !generator_avoids(generator, bodies[drawn].rule) &&
           write_deep(generator, "", count, bodies[drawn].calls, "");
}

/* With a wait in each round, the runtime has no cause to need more memory as the loop goes on. */
static bool repeat_steadily(struct generator *generator) {
    size_t drawn = generator_below(generator, COUNT_OF(bodies));
    struct text round = {0};
    text_print(&round, "%s{stream_sync stream=$s;|stream_sync stream=$t;|stream_sync;}", bodies[drawn].calls);
    bool is_made = may_go_deep(generator) && !generator_avoids(generator, bodies[drawn].rule) &&
                   write_deep(generator, "device_sync;", STEADY_ROUNDS, round.bytes, "");
    text_free(&round);
    return is_made;
}

static bool repeat_in_graph(struct generator *generator) {
    static const unsigned rounds[] = {1500, 10000, 30000, 100000};
    size_t drawn;
    do
        drawn = generator_below(generator, COUNT_OF(bodies));
    while (!bodies[drawn].can_be_captured);
    unsigned count = rounds[generator_below(generator, COUNT_OF(rounds))];
    if (!may_go_deep(generator) || !generator_has_one_thread(generator))
        return false;
    /* Nodes side by side may each take a stream of the runtime's own, so there are fewer of those. */
    if (generator_chance(generator, 0.2))
        return write_deep(generator, "$g = graph_create;$r = empty_node graph=$g;", count / 10,
                          "<empty_node|memset_node addr=$c size=64> graph=$g< after=$r|>;", RUNS_GRAPH);
    return write_deep(generator, "capture_begin stream=$s;", count, bodies[drawn].calls,
                      "$g = capture_end stream=$s;" RUNS_GRAPH);
}

const struct move depth_moves[] = {
    {repeat_on_streams, CATEGORY_DEPTH, 2, RULE_NONE, FEATURE_RECENT},
    {repeat_steadily, CATEGORY_DEPTH, 2, RULE_NONE, FEATURE_RECENT},
    {repeat_in_graph, CATEGORY_DEPTH, 3, RULE_GRAPH_LARGE, FEATURE_RECENT},
    {0},
};
