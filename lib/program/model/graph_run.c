#include "lib/program/model/graph_run.h"

#include "lib/program/model/nodes.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"

/* A larger graph's bytes are checked only if it is a chain. */
enum { MOST_COMPARED_NODES = 1024, MOST_COMPARED_SPANS = 2048 };
enum { HUGE_NODES = 16384 };

struct walk {
    struct model *model;
    struct call *call;
    const struct object *exec; /* that is launched; or null */
    struct call step;
    size_t steps;
    bool races;
    ARRAY(struct object *) flipped; /* memory that the walk has backed or freed, for its own length */
    ARRAY(const struct object *) recorded, awaited;
};

/* From what tells least to what tells most. */
static const enum rule_id traits[] = {
    RULE_NONE, RULE_GRAPH_NODES, RULE_GRAPH_BRANCHES, RULE_GRAPH_HOST, RULE_GRAPH_ROWS, RULE_GRAPH_SYMBOLS,
    RULE_GRAPH_EVENTS, RULE_GRAPH_CHILD, RULE_GRAPH_CHANGED, RULE_GRAPH_DISABLED, RULE_GRAPH_MEMORY,
    RULE_GRAPH_FREES_IN_THREADS, RULE_GRAPH_LARGE,
    /* From here on they are of the whole graph, and take the blame for the bytes of every node. */
    RULE_GRAPH_HUGE, RULE_GRAPH_CHILD_IN_BRANCH, RULE_NODE_SWITCH, RULE_UPDATE_CHILD, RULE_CAPTURE_DRIVER_API,
    RULE_GRAPH_ROOTS, RULE_GRAPH_ALLOCATES_AGAIN, RULE_GRAPH_AUTO_FREE};

static enum rule_id more_telling(enum rule_id one, enum rule_id other) {
    const enum rule_id *trait = traits;
    while (*trait != one && *trait != other)
        trait++;
    return *trait == one ? other : one;
}

static enum rule_id trait_of_node(const struct node *node) {
    const struct operation *work = operation_get(node->op);
    if (node->memory || work->destroys)
        return RULE_GRAPH_MEMORY;
    if (node->is_disabled || node->is_changed)
        return node->is_disabled ? RULE_GRAPH_DISABLED : RULE_GRAPH_CHANGED;
    if (node->child || work->orders)
        return node->child ? RULE_GRAPH_CHILD : RULE_GRAPH_EVENTS;
    if (operation_takes(node->op, ARG_BINARY))
        return RULE_GRAPH_SYMBOLS;
    if (node->maker && operation_takes(node->op, ARG_WIDTH))
        return RULE_GRAPH_ROWS;
    if (work->family == FAMILY_STREAM)
        return RULE_GRAPH_HOST;
    return node->maker ? RULE_GRAPH_NODES : RULE_NONE;
}

enum rule_id graph_find_trait(const struct nodes *nodes) {
    enum rule_id trait = nodes->suspect;
    if (nodes->list.count > MOST_COMPARED_NODES)
        trait = more_telling(trait, nodes->list.count > HUGE_NODES ? RULE_GRAPH_HUGE : RULE_GRAPH_LARGE);
    ARRAY_EACH (node, nodes->list)
        trait = more_telling(trait, trait_of_node(node));
    if (nodes_branch(nodes))
        trait = more_telling(trait, nodes->nesting ? RULE_GRAPH_CHILD_IN_BRANCH : RULE_GRAPH_BRANCHES);
    return trait;
}

static bool is_host_node(const struct node *node) {
    return operation_get(node->op)->family == FAMILY_STREAM && node->op && !operation_get(node->op)->orders;
}

static bool has_rows(const struct node *node) {
    return operation_takes(node->op, ARG_WIDTH);
}

static bool writes_symbol(const struct node *node) {
    return operation_takes(node->op, ARG_BINARY) && operation_get(node->op)->reads;
}

static bool copies_rows(const struct node *node) {
    return operation_takes(node->op, ARG_SRC_PITCH);
}

static bool is_of_driver_api(const struct node *node) {
    return node->is_of_driver_api && copies_rows(node);
}

enum rule_id graph_rule_for_update(const struct model *model, const struct object *exec, const struct nodes *nodes) {
    if (nodes_have(nodes, is_of_driver_api))
        return RULE_UPDATE_OTHER_API;
    if (nodes_have(nodes, writes_symbol))
        return RULE_UPDATE_SYMBOL;
    if (nodes_have(nodes, has_rows))
        return RULE_UPDATE_ROWS;
    if (nodes_have(nodes, is_host_node) && !clock_covers(&model->order.finished, exec->recorded))
        return RULE_NODE_SET_HOST_BUSY;
    return nodes->nesting ? RULE_UPDATE_CHILD : RULE_NONE;
}

bool graph_mixes_apis(const struct model *model, const struct call *call, const struct node *node) {
    return copies_rows(node) && node->is_of_driver_api != model_calls_function(model, call, "hipDrv");
}

/* An allocation or a free counts as a write of all the memory, so a use that isn't between the two is a race. */
static void walk_memory(struct walk *walk, struct object *memory, bool allocates) {
    struct call *call = walk->call;
    bool frees_first = walk->exec && walk->exec->flags & 1;
    if (!memory || !memory->live || memory->kind != OBJECT_GRAPH_MEMORY ||
        (walk->exec && memory->is_backed == allocates && !(allocates && frees_first))) {
        call->rule = RULE_GRAPH_BAD_MEMORY;
        return;
    }
    if (memory->tainted)
        call->skip = SKIP_TAINTED;
    if (!walk->exec)
        return;
    model_require_uses_before(walk->model, call, memory);
    spans_add_storage(walk->model, call,
                      (struct span){memory->storage, 0, memory->size, .write = true, .imprecise = true});
    if (memory->is_backed != allocates)
        *ARRAY_PUSH(walk->flipped) = memory;
    memory->is_backed = allocates;
}

static void walk_work(struct walk *walk, const struct node *node) {
    struct call *call = walk->call, *step = &walk->step;
    node_to_call(node, step);
    step->is_deferred = !walk->exec;
    if (operation_takes(call->op, ARG_STREAM)) {
        step->arguments[ARG_STREAM] = call->arguments[ARG_STREAM];
        object_link(call_object(step, ARG_STREAM));
    }
    operation_get(node->op)->judge(walk->model, step);
    call->skip = step->skip ?: call->skip;
    if (!step->skip && !model_finds_valid(walk->model, step))
        call->rule = call_object(step, ARG_EVENT) || step->rule != RULE_ZERO_SIZE ? step->rule : RULE_GRAPH_EMPTY_WORK;
    if (!walk->exec || node->is_disabled)
        return;
    if (step->wait_for_device != NO_DEVICE)
        call->wait_for_device = step->wait_for_device;
    if (operation_get(node->op)->orders && operation_get(node->op)->changes)
        *ARRAY_PUSH(walk->recorded) = call_object(step, ARG_EVENT);
    else if (operation_get(node->op)->orders)
        *ARRAY_PUSH(walk->awaited) = call_object(step, ARG_EVENT);
    ARRAY_EACH (span, step->spans) {
        span->work = node->op;
        *ARRAY_PUSH(call->spans) = *span;
    }
    step->spans.count = 0;
}

static int compare_targets(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return (a->to > b->to) - (a->to < b->to);
}

static bool steps_conflict(const struct span *spans, const size_t *starts, size_t one, size_t other) {
    for (const struct span *a = spans + starts[one]; a < spans + starts[one + 1]; a++)
        for (const struct span *b = spans + starts[other]; b < spans + starts[other + 1]; b++)
            if ((a->write || b->write) && a->storage == b->storage && a->start < b->start + b->size &&
                b->start < a->start + a->size)
                return true;
    return false;
}

/* `edges` are between positions in a sorted order, and `starts` has each position's first span. */
static bool has_unordered_conflict(struct edge *edges, size_t edge_count, const struct span *spans,
                                   const size_t *starts, size_t count) {
    size_t words = (count + 63) / 64;
    uint64_t *ancestors = memory_new(count * words, sizeof *ancestors);
    bool conflicts = false;
    qsort(edges, edge_count, sizeof *edges, compare_targets);
    for (const struct edge *edge = edges; edge < edges + edge_count; edge++) {
        for (size_t word = 0; word < words; word++)
            ancestors[edge->to * words + word] |= ancestors[edge->from * words + word];
        ancestors[edge->to * words + edge->from / 64] |= UINT64_C(1) << edge->from % 64;
    }
    for (size_t later = 0; later < count; later++)
        for (size_t earlier = 0; earlier < later && !conflicts; earlier++)
            conflicts = !(ancestors[later * words + earlier / 64] >> earlier % 64 & 1) &&
                        steps_conflict(spans, starts, earlier, later);
    free(ancestors);
    return conflicts;
}

static bool has_race(const struct nodes *nodes, const uint32_t *order, const struct span *spans, const size_t *starts) {
    size_t count = nodes->list.count, links = 0;
    uint32_t *positions = memory_new(count, sizeof *positions);
    struct edge *edges = memory_new(nodes->edges.count, sizeof *edges);
    for (uint32_t i = 0; i < count; i++)
        positions[order[i]] = i;
    for (size_t i = 0; i < nodes->edges.count; i++) {
        edges[i] = (struct edge){positions[nodes->edges.items[i].from], positions[nodes->edges.items[i].to]};
        links += edges[i].from + 1 == edges[i].to;
    }
    bool races = links + 1 < count && (count > MOST_COMPARED_NODES || starts[count] - starts[0] > MOST_COMPARED_SPANS ||
                                       has_unordered_conflict(edges, nodes->edges.count, spans, starts, count));
    free(edges);
    free(positions);
    return races;
}

/* NOLINTBEGIN(misc-no-recursion): child graphs nest only so deep */

static void walk_nodes(struct walk *walk, const struct nodes *nodes);

static void walk_node(struct walk *walk, const struct node *node) {
    struct call *call = walk->call;
    size_t first = call->spans.count;
    if (++walk->steps > MAX_NODES)
        call->skip = SKIP_LIMIT;
    else if (node->child)
        walk_nodes(walk, &node->child->nodes);
    else if (node->memory)
        walk_memory(walk, node->memory, true);
    else if (operation_get(node->op)->destroys)
        walk_memory(walk, node->objects[0] && node->objects[0]->value == node->values[0] ? node->objects[0] : NULL,
                    false);
    else if (node->op && !operation_get(node->op)->makes)
        walk_work(walk, node);
    for (size_t i = first; i < call->spans.count; i++) {
        struct span *span = &call->spans.items[i];
        span->starts_step |= i == first;
        span->rule = more_telling(span->rule, trait_of_node(node));
    }
}

static void walk_nodes(struct walk *walk, const struct nodes *nodes) {
    struct call *call = walk->call;
    uint32_t *order = nodes_sort(nodes);
    if (!order) {
        call->rule =
            operation_get(call->op)->makes == OBJECT_EXEC && !walk->steps ? RULE_GRAPH_CYCLE : RULE_GRAPH_UNSOUND;
        return;
    }
    size_t *starts = memory_new(nodes->list.count + 1, sizeof *starts);
    for (size_t i = 0; i < nodes->list.count && !call->skip; i++) {
        starts[i] = call->spans.count;
        walk_node(walk, &nodes->list.items[order[i]]);
    }
    starts[nodes->list.count] = call->spans.count;
    walk->races |= walk->exec && !call->skip && has_race(nodes, order, call->spans.items, starts);
    free(starts);
    free(order);
}

/* NOLINTEND(misc-no-recursion) */

static struct walk *begin_walk(struct model *model, struct call *call, const struct object *exec) {
    struct walk *walk = memory_new(1, sizeof *walk);
    walk->model = model;
    walk->call = call;
    walk->exec = exec;
    walk->step.device = call->device;
    walk->step.thread = call->thread;
    return walk;
}

static void end_walk(struct walk *walk) {
    ARRAY_EACH (memory, walk->flipped)
        (*memory)->is_backed = !(*memory)->is_backed;
    call_free(&walk->step);
    ARRAY_FREE(walk->flipped);
    ARRAY_FREE(walk->recorded);
    ARRAY_FREE(walk->awaited);
    free(walk);
}

static bool may_walk(struct call *call, const struct object *graph) {
    if (graph->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    if (graph->tainted)
        call->skip = SKIP_TAINTED;
    return !call->skip;
}

void graph_judge_nodes(struct model *model, struct call *call, const struct object *graph) {
    if (!may_walk(call, graph))
        return;
    struct walk *walk = begin_walk(model, call, NULL);
    walk_nodes(walk, &graph->nodes);
    end_walk(walk);
}

void graph_judge_node(struct model *model, struct call *call, const struct node *node) {
    struct walk *walk = begin_walk(model, call, NULL);
    walk_node(walk, node);
    end_walk(walk);
}

static bool waits_for_itself(const struct walk *walk) {
    ARRAY_EACH (awaited, walk->awaited)
        ARRAY_EACH (recorded, walk->recorded)
            if (*awaited == *recorded)
                return true;
    return false;
}

static bool has_node_for(const struct nodes *nodes, const struct object *memory, bool frees) {
    ARRAY_EACH (node, nodes->list)
        if ((frees ? node_freed(node) : node->memory) == memory)
            return true;
    return false;
}

static bool is_free_node(const struct node *node) {
    return node_freed(node);
}

bool graph_frees_among_threads(const struct model *model, const struct call *call, const struct object *exec) {
    return model->threads > 1 && (call->stream->blocking || call->stream->is_null) &&
           nodes_have(&exec->nodes, is_free_node);
}

static enum rule_id trait_of_launch(const struct model *model, struct call *call, const struct object *exec) {
    bool frees_first = exec->flags & 1;
    if (frees_first && model->threads > 1)
        return RULE_GRAPH_AUTO_FREE;
    for (const struct object *memory = model->live[OBJECT_GRAPH_MEMORY]; memory; memory = memory->next) {
        bool is_own = has_node_for(&exec->nodes, memory, false);
        if (frees_first && !is_own && memory->is_backed)
            return RULE_GRAPH_AUTO_FREE;
        if (!frees_first && is_own && exec->used && !has_node_for(&exec->nodes, memory, true))
            return RULE_GRAPH_ALLOCATES_AGAIN;
    }
    if (nodes_find_ends(&exec->nodes, true).count < 2)
        return RULE_NONE;
    order_begin_work(&model->order, call->stream, &call->clock);
    return clock_covers(&model->order.finished, &call->clock) ? RULE_NONE : RULE_GRAPH_ROOTS;
}

void graph_judge_run(struct model *model, struct call *call, const struct object *exec) {
    spans_clear(call);
    if (!may_walk(call, exec))
        return;
    enum rule_id trait = more_telling(graph_find_trait(&exec->nodes), trait_of_launch(model, call, exec));
    if (graph_frees_among_threads(model, call, exec))
        trait = more_telling(trait, RULE_GRAPH_FREES_IN_THREADS);
    if (call->rule == RULE_GRAPH_LAUNCH || call->rule == RULE_GRAPH_RELAUNCH)
        call->rule = trait ?: call->rule;
    struct walk *walk = begin_walk(model, call, exec);
    walk_nodes(walk, &exec->nodes);
    if (waits_for_itself(walk) || (walk->races && exec->nodes.has_memory))
        call->rule = RULE_GRAPH_UNSOUND;
    ARRAY_EACH (span, call->spans) {
        span->imprecise |= walk->races;
        if (more_telling(trait, RULE_GRAPH_HUGE) == trait)
            span->rule = trait;
        span->rule = span->rule == RULE_GRAPH_NODES ? RULE_NONE : span->rule;
    }
    end_walk(walk);
}

static bool records_event(const struct node *node) {
    return operation_get(node->op)->orders && operation_get(node->op)->changes;
}

/* The event that the graph's only root waits for, or that its only leaf records; or null. */
static struct object *event_at_end(const struct nodes *nodes, bool at_root) {
    struct node_search ends = nodes_find_ends(nodes, at_root);
    const struct node *node = ends.count == 1 ? &nodes->list.items[ends.last] : NULL;
    return node && records_event(node) != at_root ? node_object(node, ARG_EVENT) : NULL;
}

/* A graph with no spans need not be work, which the null stream and blocking streams would wait for. */
void graph_begin_run(struct model *model, struct call *call, const struct object *exec) {
    const struct object *awaited = event_at_end(&exec->nodes, true);
    if (call->spans.count)
        order_begin_work(&model->order, call->stream, &call->clock);
    else
        order_begin_mark(call->stream, &call->clock);
    if (awaited)
        clock_join(&call->clock, awaited->recorded);
    work_begin_ordered(model, call);
}

/* NOLINTNEXTLINE(misc-no-recursion): child graphs nest only so deep */
static void finish_nodes(struct model *model, const struct call *call, const struct nodes *nodes) {
    ARRAY_EACH (node, nodes->list) {
        if (node->child)
            finish_nodes(model, call, &node->child->nodes);
        if (records_event(node)) {
            struct object *event = node_object(node, ARG_EVENT);
            event->recorded->width = event->capture = 0;
            event->pending = event->used = event->is_of_graph = true;
            event->on_legacy_stream = false;
        }
        if (node->memory) {
            node->memory->is_backed = true;
            node->memory->timeline = call->stream;
            node->memory->tick = call->tick;
        }
    }
    ARRAY_EACH (node, nodes->list)
        if (node_freed(node))
            model_unback(model, node_freed(node));
}

/* An event in the middle of a graph is taken to follow nothing, so less is checked, and nothing wrongly. */
void graph_finish_run(struct model *model, struct call *call, const struct object *exec) {
    struct object *last = event_at_end(&exec->nodes, false);
    work_finish(model, call);
    finish_nodes(model, call, &exec->nodes);
    if (last)
        clock_join(last->recorded, &call->clock);
}
