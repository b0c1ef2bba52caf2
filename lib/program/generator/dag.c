#include "lib/program/generator/dag.h"

#include "lib/base/memory.h"

#include <sys/param.h>

/* The operations for a step of each sort: on a stream, and the stem of those for its node. */
static const struct {
    const char *on_stream, *node;
    bool can_change, can_be_read;
} sorts[SORTS] = {
    [SORT_MEMSET] = {"memset_async", "memset_node", true, true},
    [SORT_COPY] = {"copy_async", "copy_node", true},
    [SORT_KERNEL] = {"transfer", "kernel_node", true, true},
    [SORT_HOST] = {"mark", "host_node", true, true},
    [SORT_WORDS] = {"memset_words_async", "memset_words_node"},
    [SORT_ROWS] = {"memset_2d_async", "memset_2d_node", true},
    [SORT_BOX] = {"copy_3d_async", "copy_3d_node", true, true},
    [SORT_TO_SYMBOL] = {"to_symbol_async", "to_symbol_node", true},
    [SORT_FROM_SYMBOL] = {"from_symbol_async", "from_symbol_node", true},
    [SORT_EMPTY] = {NULL, "empty_node"},
    [SORT_RECORD] = {NULL, "record_node", true, true},
    [SORT_WAIT] = {NULL, "wait_node", true, true},
    [SORT_CHILD] = {NULL, "child_node", true},
};

static unsigned draw_sorts(struct generator *generator, bool is_for_capture) {
    unsigned drawn = 1U << generator_below(generator, SORT_HOST);
    for (enum step_sort sort = 0; sort < (is_for_capture ? SORT_EMPTY : SORTS); sort++)
        drawn |= (unsigned)generator_chance(generator, sort < SORT_HOST ? 0.6 : 0.15) << sort;
    return drawn;
}

static void draw_slots(struct generator *generator, struct dag_step *step) {
    bool copies = step->sort == SORT_COPY || step->sort == SORT_KERNEL || step->sort == SORT_BOX;
    unsigned device = generator_below(generator, DEVICE_SLOTS);
    unsigned other = (device + 1 + generator_below(generator, SYMBOL_SLOT - 1)) % SYMBOL_SLOT;
    step->to = step->sort >= SORT_EMPTY && step->sort != SORT_CHILD ? NO_SLOT : device;
    step->from = NO_SLOT;
    if (copies && generator_chance(generator, 0.5))
        step->to = other;
    if (copies)
        step->from = step->to == device ? other : device;
    if (step->sort == SORT_HOST)
        step->to = DEVICE_SLOTS + generator_below(generator, PINNED_SLOTS);
    if (step->sort == SORT_TO_SYMBOL || step->sort == SORT_FROM_SYMBOL) {
        step->to = step->sort == SORT_TO_SYMBOL ? SYMBOL_SLOT : other;
        step->from = step->sort == SORT_TO_SYMBOL ? other : SYMBOL_SLOT;
    }
}

static bool conflict(const struct dag_step *one, const struct dag_step *other) {
    return (one->to != NO_SLOT && (one->to == other->to || one->to == other->from)) ||
           (other->to != NO_SLOT && other->to == one->from);
}

void dag_plan(struct generator *generator, struct dag *dag, bool is_for_capture) {
    unsigned ancestors[DAG_STEPS] = {0};
    double chaining = 0.5 * generator_below(generator, 3);
    dag->sorts = draw_sorts(generator, is_for_capture);
    dag->count = 1 + generator_below(generator, 2U << generator_below(generator, 3)) +
                 (generator->request->calls ? 0 : generator_below(generator, 5));
    for (unsigned i = 0; i < dag->count; i++) {
        struct dag_step *step = &dag->steps[i];
        do
            step->sort = generator_below(generator, SORTS);
        while (!(dag->sorts >> step->sort & 1));
        draw_slots(generator, step);
        step->size =
            generator_chance(generator, 0.5) ? dag->slot_size : 8 + generator_below(generator, dag->slot_size / 8) * 8;
        step->size = step->to == SYMBOL_SLOT || step->from == SYMBOL_SLOT ? MIN(step->size, 4096) : step->size;
        step->has_default_kind = generator_chance(generator, 0.4);
        for (unsigned earlier = i; earlier-- > 0;)
            if (!(ancestors[i] >> earlier & 1) &&
                (conflict(step, &dag->steps[earlier]) || (earlier + 1 == i && generator_chance(generator, chaining)))) {
                step->after |= 1U << earlier;
                ancestors[i] |= ancestors[earlier] | 1U << earlier;
            }
    }
}

static void print_address(struct generator *generator, const struct dag *dag, const char *name, unsigned slot,
                          unsigned size, struct text *text) {
    unsigned offset = 8 * generator_below(generator, (dag->slot_size - size) / 8 + 1);
    text_print(text, " %s=%s+%u", name, generator_name(generator, slot < DEVICE_SLOTS ? 'd' : 'b', dag->name).text,
               slot % DEVICE_SLOTS * dag->slot_size + offset);
}

static void print_name(const struct generator *generator, const struct dag *dag, const char *parameter, char letter,
                       struct text *text) {
    text_print(text, " %s=%s", parameter, generator_name(generator, letter, dag->name).text);
}

/* Addresses and values are drawn anew each time. The rest is what an update must keep. */
static void print_arguments(struct generator *generator, const struct dag *dag, const struct dag_step *step,
                            struct text *text) {
    enum step_sort sort = step->sort;
    unsigned pitch = dag->slot_size / 4, width = MAX(step->size / 4 - 1, 1);
    unsigned size = sort == SORT_ROWS || sort == SORT_BOX ? dag->slot_size : step->size;
    if (step->to < SYMBOL_SLOT)
        print_address(generator, dag, step->from == NO_SLOT ? "addr" : "dst", step->to, size, text);
    if (step->from < SYMBOL_SLOT)
        print_address(generator, dag, "src", step->from, size, text);
    if (sort == SORT_ROWS)
        text_print(text, " pitch=%u width=%u height=%u", pitch, width, 1 + step->size / 8 % 4);
    else if (sort == SORT_BOX)
        text_print(text, " dst_pitch=%u dst_rows=2 src_pitch=%u src_rows=2 width=%u height=2 depth=%u", pitch, pitch,
                   width, 1 + step->size / 8 % 2);
    else if (sort == SORT_WORDS)
        text_print(text, " elements=%u element_size=%u", size / 4, step->has_default_kind ? 4 : 2);
    else if (sort != SORT_HOST && step->to != NO_SLOT)
        text_print(text, " size=%u", size);
    if (step->from == NO_SLOT && step->to < DEVICE_SLOTS)
        text_print(text, " value=%u", generator_below(generator, 256));
    if ((sort == SORT_COPY || sort == SORT_BOX) && step->has_default_kind)
        text_print(text, " kind=default");
    if (sort == SORT_KERNEL)
        print_name(generator, dag, dag->is_compiled ? "compiled" : "function", dag->is_compiled ? 'c' : 'f', text);
    if (step->to == SYMBOL_SLOT || step->from == SYMBOL_SLOT)
        print_name(generator, dag, "binary", 'a', text);
    if (sort == SORT_RECORD || sort == SORT_WAIT)
        print_name(generator, dag, "event", sort == SORT_RECORD ? 'e' : 'w', text);
}

/* Writes `start`, the step's arguments and `end`. A child graph has a memset, and is destroyed at once. */
static void write_step(struct generator *generator, const struct dag *dag, const struct dag_step *step,
                       const char *start, const char *end) {
    struct text arguments = {0};
    print_arguments(generator, dag, step, &arguments);
    if (step->sort == SORT_CHILD)
        generator_script(generator, ++generator->names,
                         "$h = graph_create;$k = memset_node%s graph=$h;empty_node graph=$h after=$k;"
                         "%s child=$h%s;graph_destroy graph=$h;",
                         text_string(&arguments), start, end);
    else
        generator_line(generator, "%s%s%s", start, text_string(&arguments), end);
    text_free(&arguments);
}

struct snippet dag_node(const struct generator *generator, struct dag_graph graph, unsigned step) {
    return generator_name(generator, 'k', graph.name + 1 + step);
}

static void add_node(struct generator *generator, const struct dag *dag, struct dag_graph graph, unsigned index) {
    static const char *const parameters[] = {"after", "also"};
    const struct dag_step *step = &dag->steps[index];
    struct snippet own = dag_node(generator, graph, index), whole = generator_name(generator, 'g', graph.name);
    struct text start = {0}, end = {0};
    unsigned left = step->after;
    text_print(&start, "%s = %s", own.text, sorts[step->sort].node);
    text_print(&end, " graph=%s", whole.text);
    for (unsigned i = 0; left && i < COUNT_OF(parameters) && (step->size / 8 + index) % 5; i++, left &= left - 1)
        text_print(&end, " %s=%s", parameters[i], dag_node(generator, graph, (unsigned)__builtin_ctz(left)).text);
    write_step(generator, dag, step, start.bytes, end.bytes);
    for (; left; left &= left - 1)
        generator_line(generator, "edge_add graph=%s from=%s to=%s", whole.text,
                       dag_node(generator, graph, (unsigned)__builtin_ctz(left)).text, own.text);
    text_free(&start);
    text_free(&end);
}

enum { CAPTURE_STREAMS = 3 };

static unsigned stream_of(const struct dag *dag, unsigned index) {
    return dag->steps[index].after + 1 == 1U << index && index ? 0
                                                               : (dag->steps[index].size / 8 + index) % CAPTURE_STREAMS;
}

static void write_wait(struct generator *generator, struct dag_graph graph, unsigned first, unsigned then) {
    generator_script(generator, graph.name, "event_record event=$v stream=%s;stream_wait stream=%s event=$v;",
                     generator_name(generator, 's', graph.name + first).text,
                     generator_name(generator, 's', graph.name + then).text);
}

static void order_streams(struct generator *generator, struct dag_graph graph, unsigned first, unsigned then) {
    bool goes_through_origin = then && first > then && generator_avoids(generator, RULE_CAPTURE_MUTUAL);
    if (goes_through_origin)
        write_wait(generator, graph, first, 0);
    write_wait(generator, graph, goes_through_origin ? 0 : first, then);
}

/* Each step goes to one of three streams, which waits for the streams of the steps that it depends on. */
static void capture(struct generator *generator, const struct dag *dag, struct dag_graph graph) {
    static const char *const modes[] = {"", " mode=thread_local", " mode=relaxed"};
    unsigned used = 1;
    for (unsigned i = 0; i < dag->count; i++)
        used |= 1U << stream_of(dag, i);
    for (unsigned stream = 0; stream < CAPTURE_STREAMS; stream++)
        if (used >> stream & 1)
            generator_script(generator, graph.name + stream, "$s = stream_create%s;",
                             generator_chance(generator, 0.7) ? " flags=nonblocking" : "");
    generator_script(generator, graph.name, "$v = event_create%s;capture_begin stream=$s%s;",
                     generator_chance(generator, 0.5) ? " flags=untimed" : "",
                     modes[generator_below(generator, COUNT_OF(modes))]);
    for (unsigned stream = 1; stream < CAPTURE_STREAMS; stream++)
        if (used >> stream & 1)
            order_streams(generator, graph, stream == 2 && used & 2 && dag->count % 2, stream);
    for (unsigned i = 0; i < dag->count; i++) {
        unsigned stream = stream_of(dag, i);
        struct snippet argument;
        for (unsigned earlier = 0; earlier < i; earlier++)
            if (dag->steps[i].after >> earlier & 1 && stream_of(dag, earlier) != stream)
                order_streams(generator, graph, stream_of(dag, earlier), stream);
        TEXT_SET(argument.text, " stream=%.30s", generator_name(generator, 's', graph.name + stream).text);
        write_step(generator, dag, &dag->steps[i], sorts[dag->steps[i].sort].on_stream, argument.text);
    }
    for (unsigned stream = 1; stream < CAPTURE_STREAMS; stream++)
        if (used >> stream & 1)
            order_streams(generator, graph, stream, 0);
    generator_script(generator, graph.name,
                     generator_chance(generator, 0.3) && !generator_avoids(generator, RULE_CAPTURE_EVENT_GONE)
                         ? "event_destroy event=$v;$g = capture_end stream=$s;"
                         : "$g = capture_end stream=$s;event_destroy event=$v;");
    for (unsigned stream = 0; stream < CAPTURE_STREAMS; stream++)
        if (used >> stream & 1)
            generator_script(generator, graph.name + stream, "stream_destroy stream=$s;");
}

struct dag_graph dag_build(struct generator *generator, const struct dag *dag, bool by_capture) {
    struct dag_graph graph = {generator->names + 1, by_capture};
    generator->names += 1 + MAX(dag->count, CAPTURE_STREAMS);
    if (by_capture) {
        capture(generator, dag, graph);
        return graph;
    }
    generator_script(generator, graph.name, "$g = graph_create;");
    for (unsigned i = 0; i < dag->count; i++)
        add_node(generator, dag, graph, i);
    return graph;
}

/* CUDA can't change an executable graph's copy of rows, and neither vendor a child of a graph that isn't executable. */
void dag_change(struct generator *generator, const struct dag *dag, struct dag_graph graph, unsigned step,
                struct snippet exec) {
    enum step_sort sort = dag->steps[step].sort;
    struct snippet start;
    char end[2 * sizeof start.text + 16];
    if (!sorts[sort].can_change || sort == (*exec.text ? SORT_BOX : SORT_CHILD))
        return;
    TEXT_SET(start.text, "%s_set", sorts[sort].node);
    TEXT_SET(end, " node=%s%s%s", dag_node(generator, graph, step).text, *exec.text ? " exec=" : "", exec.text);
    write_step(generator, dag, &dag->steps[step], start.text, end);
}

void dag_ask(struct generator *generator, const struct dag *dag, struct dag_graph graph, unsigned step) {
    enum step_sort sort = dag->steps[step].sort;
    struct snippet node = dag_node(generator, graph, step);
    generator_line(generator, "node_type node=%s", node.text);
    if (sorts[sort].can_be_read)
        generator_line(generator, "%s_get node=%s", sorts[sort].node, node.text);
    if (sort == SORT_CHILD)
        generator_line(generator, "child_node_count node=%s", node.text);
    if (sort == SORT_KERNEL && generator_chance(generator, 0.5))
        generator_script(generator, 0, "node_priority_set node=%s priority=high;node_priority node=%s;", node.text,
                         node.text);
    for (unsigned other = 0; sort == SORT_KERNEL && other < step; other++)
        if (dag->steps[other].sort == SORT_KERNEL && generator_chance(generator, 0.5))
            generator_line(generator, "node_attributes_copy node=%s from=%s", dag_node(generator, graph, other).text,
                           node.text);
    if (generator_chance(generator, 0.5))
        generator_line(generator, "node_count node=%s side=%s", node.text,
                       generator_chance(generator, 0.5) ? "before" : "after");
    if (__builtin_popcount(dag->steps[step].after) == 1 && generator_chance(generator, 0.5))
        generator_script(generator, ++generator->names, "$k = node_neighbour node=%s side=before;node_type node=$k;",
                         node.text);
}
