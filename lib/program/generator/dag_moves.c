/* A move that takes a random graph through its life: it is built, launched, changed, copied and destroyed. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/generator/dag.h"

struct life {
    struct generator *generator;
    struct dag dag;
    struct dag_graph graph;
    bool has_graph, is_pruned;
    unsigned exec; /* its name */
    struct snippet stream;
};

static bool has_sort(const struct dag *dag, enum step_sort sort) {
    return dag->sorts >> sort & 1;
}

static bool has_binary(const struct dag *dag) {
    return has_sort(dag, SORT_TO_SYMBOL) || has_sort(dag, SORT_FROM_SYMBOL) ||
           (has_sort(dag, SORT_KERNEL) && dag->is_compiled);
}

static void set_up(const struct life *life) {
    static const char *const through[] = {"", "", " through=lds", " through=scratch"};
    struct generator *generator = life->generator;
    const struct dag *dag = &life->dag;
    const char *kernel = through[generator_below(generator, COUNT_OF(through))];
    generator_script(generator, dag->name, "$d = malloc size=%u;$b = host_alloc size=%u;%s",
                     DEVICE_SLOTS * dag->slot_size, PINNED_SLOTS * dag->slot_size,
                     has_binary(dag) ? "$a = binary_register;" : "");
    if (has_sort(dag, SORT_KERNEL))
        generator_script(generator, dag->name,
                         dag->is_compiled ? "$c = compiled_kernel binary=$a%s;"
                                          : "$m = module_load;$f = module_function module=$m%s;",
                         kernel);
    if (has_sort(dag, SORT_RECORD) || has_sort(dag, SORT_WAIT))
        generator_script(generator, dag->name, "$e = event_create;$w = event_create;event_record event=$w%s;",
                         life->stream.text);
}

static void tear_down(const struct life *life) {
    const struct dag *dag = &life->dag;
    generator_script(
        life->generator, dag->name, "stream_sync%s;free addr=$d;host_free addr=$b;%s%s%s", life->stream.text,
        has_binary(dag) ? "binary_unregister binary=$a;" : "",
        has_sort(dag, SORT_KERNEL) && !dag->is_compiled ? "module_unload module=$m;" : "",
        has_sort(dag, SORT_RECORD) || has_sort(dag, SORT_WAIT) ? "event_destroy event=$e;event_destroy event=$w;" : "");
}

/* The buffers get other bytes before each launch, so that a node which does nothing shows. */
static void launch(struct life *life) {
    struct generator *generator = life->generator;
    const char *stream = life->stream.text;
    unsigned device = DEVICE_SLOTS * life->dag.slot_size, pinned = PINNED_SLOTS * life->dag.slot_size;
    generator_script(generator, life->dag.name, "fill addr=$d size=%u seed=%u%s;fill addr=$b size=%u seed=%u%s;",
                     device, generator->seeds + 1, stream, pinned, generator->seeds + 2, stream);
    generator->seeds += 2;
    generator_script(generator, life->exec, "graph_launch exec=$x%s;", stream);
    generator_script(generator, life->dag.name, "check addr=$d size=%u%s;check addr=$b size=%u%s;", device, stream,
                     pinned, stream);
    if (has_sort(&life->dag, SORT_RECORD) && generator_chance(generator, 0.5))
        generator_script(generator, life->dag.name, "event_sync event=$e;event_query event=$e;");
    if (generator_chance(generator, 0.6))
        generator_line(generator, "stream_sync%s", stream);
}

static void end_exec(struct life *life) {
    if (generator_avoids(life->generator, RULE_GRAPH_BUSY) || generator_chance(life->generator, 0.7))
        generator_line(life->generator, "stream_sync%s", life->stream.text);
    generator_script(life->generator, life->exec, "exec_destroy exec=$x;");
}

static void instantiate(struct life *life) {
    if (life->exec)
        end_exec(life);
    life->exec = ++life->generator->names;
    generator_script(life->generator, life->exec, "$x = graph_instantiate graph=%s;",
                     generator_name(life->generator, 'g', life->graph.name).text);
}

static void end_graph(struct life *life) {
    if (life->has_graph)
        generator_script(life->generator, life->graph.name, "graph_destroy graph=$g;");
    life->has_graph = false;
}

/* False if the program has no name for any node. */
static bool pick_node(const struct life *life, unsigned *step) {
    *step = generator_below(life->generator, life->dag.count);
    return life->has_graph && !life->graph.is_captured;
}

static bool can_update(const struct life *life) {
    return !life->is_pruned && !has_sort(&life->dag, SORT_BOX);
}

static void change_in_exec(struct life *life) {
    unsigned step;
    if (pick_node(life, &step))
        dag_change(life->generator, &life->dag, life->graph, step, generator_name(life->generator, 'x', life->exec));
}

static void change_in_graph(struct life *life) {
    unsigned step;
    if (!pick_node(life, &step))
        return;
    dag_change(life->generator, &life->dag, life->graph, step, (struct snippet){""});
    if (can_update(life) && generator_chance(life->generator, 0.5))
        generator_script(life->generator, life->exec, "exec_update exec=$x graph=%s;",
                         generator_name(life->generator, 'g', life->graph.name).text);
    else if (generator_chance(life->generator, 0.7))
        instantiate(life);
}

/* llama.cpp captures its graph again for each token, and updates the executable one. */
static void update_from_twin(struct life *life) {
    if (!can_update(life))
        return;
    struct dag_graph twin = dag_build(life->generator, &life->dag, life->graph.is_captured);
    generator_script(life->generator, twin.name, "exec_update exec=%s graph=$g;graph_destroy graph=$g;",
                     generator_name(life->generator, 'x', life->exec).text);
}

static void toggle(struct life *life) {
    unsigned step;
    if (!pick_node(life, &step) || life->dag.steps[step].sort == SORT_HOST || life->dag.steps[step].sort >= SORT_EMPTY)
        return;
    struct snippet node = dag_node(life->generator, life->graph, step);
    generator_script(life->generator, life->exec, "node_enable exec=$x node=%s on=%s;node_is_enabled exec=$x node=%s;",
                     node.text, generator_chance(life->generator, 0.7) ? "no" : "yes", node.text);
}

/* The clone takes the place of the graph, which goes first. */
static void move_to_clone(struct life *life) {
    struct generator *generator = life->generator;
    struct dag_graph clone = {generator->names + 1, life->graph.is_captured};
    if (!life->has_graph)
        return;
    generator->names += 1 + life->dag.count;
    generator_script(generator, clone.name, "$g = graph_clone graph=%s;",
                     generator_name(generator, 'g', life->graph.name).text);
    for (unsigned step = 0; step < life->dag.count && !clone.is_captured; step++)
        generator_script(generator, clone.name, "%s = node_in_clone node=%s graph=$g;",
                         dag_node(generator, clone, step).text, dag_node(generator, life->graph, step).text);
    end_graph(life);
    life->graph = clone;
    life->has_graph = true;
    instantiate(life);
}

/* The last node can go with no other one's bytes at risk. */
static void prune(struct life *life) {
    struct dag_step *last = &life->dag.steps[life->dag.count - 1];
    if (!life->has_graph || life->graph.is_captured || life->dag.count == 1)
        return;
    struct snippet node = dag_node(life->generator, life->graph, --life->dag.count);
    if (last->after && generator_chance(life->generator, 0.5))
        generator_script(life->generator, life->graph.name, "edge_remove graph=$g from=%s to=%s;",
                         dag_node(life->generator, life->graph, (unsigned)__builtin_ctz(last->after)).text, node.text);
    generator_line(life->generator, "node_destroy node=%s", node.text);
    life->is_pruned = true;
    if (generator_chance(life->generator, 0.7))
        instantiate(life);
}

static void ask(struct life *life) {
    static const char *const questions[] = {"graph_count graph=$g;", "graph_count graph=$g of=roots;",
                                            "graph_count graph=$g of=edges;", "graph_print graph=$g;"};
    unsigned step, roots = 0;
    if (pick_node(life, &step))
        dag_ask(life->generator, &life->dag, life->graph, step);
    if (!life->has_graph)
        return;
    generator_write_script(life->generator, life->graph.name,
                           questions[generator_below(life->generator, COUNT_OF(questions))]);
    for (step = 0; step < life->dag.count; step++)
        roots += !life->dag.steps[step].after;
    if (roots == 1 && !life->graph.is_captured)
        generator_script(life->generator, ++life->generator->names, "$k = graph_root graph=%s;node_type node=$k;",
                         generator_name(life->generator, 'g', life->graph.name).text);
}

static void upload(struct life *life) {
    generator_script(life->generator, life->exec, "graph_upload exec=$x%s;exec_flags exec=$x;", life->stream.text);
}

/* A copy of many megabytes takes long enough for a later node to overtake it. */
static unsigned draw_slot_size(struct generator *generator) {
    static const unsigned sizes[] = {32, 64, 256, 4096, 4128, 32 * KIB};
    if (!generator->depth && generator_chance(generator, 0.05))
        return generator_chance(generator, 0.1) ? 32 * MIB : 2 * MIB;
    return sizes[generator_below(generator, COUNT_OF(sizes))];
}

static bool live(struct generator *generator, bool by_capture) {
    static void (*const changes[])(struct life *) = {change_in_exec,
                                                     change_in_exec,
                                                     change_in_graph,
                                                     change_in_graph,
                                                     update_from_twin,
                                                     toggle,
                                                     move_to_clone,
                                                     prune,
                                                     ask,
                                                     ask,
                                                     upload,
                                                     end_graph};
    struct life life = {generator, {++generator->names, draw_slot_size(generator)}, .has_graph = true};
    life.dag.is_compiled = generator->request->vendor == VENDOR_HIP && generator_chance(generator, 0.5);
    life.stream = generator_stream_argument(generator, generator_pick_stream(generator));
    if (generator->budget < (uint64_t)SYMBOL_SLOT * life.dag.slot_size ||
        (by_capture && !generator_has_one_thread(generator)))
        return false;
    dag_plan(generator, &life.dag, by_capture);
    set_up(&life);
    life.graph = dag_build(generator, &life.dag, by_capture);
    instantiate(&life);
    for (unsigned left = generator_below(generator, generator->request->calls ? 3 : 5); left > 0; left--) {
        if (generator_chance(generator, 0.5))
            launch(&life);
        changes[generator_below(generator, COUNT_OF(changes))](&life);
    }
    launch(&life);
    if (generator_chance(generator, 0.5))
        end_graph(&life);
    end_exec(&life);
    end_graph(&life);
    tear_down(&life);
    return true;
}

static bool live_by_nodes(struct generator *generator) {
    return live(generator, false);
}

static bool live_by_capture(struct generator *generator) {
    return live(generator, true);
}

const struct move dag_moves[] = {
    {live_by_nodes, CATEGORY_GRAPH, 10, RULE_NODE_ADD, FEATURE_RECENT},
    {live_by_capture, CATEGORY_GRAPH, 5, RULE_CAPTURE_FORK, FEATURE_RECENT},
    {0},
};
