#include "lib/program/model/nodes.h"

#include <string.h>
#include <sys/param.h>

struct node node_of_call(const struct call *call, enum operation_id work) {
    const enum parameter_id *parameters = operation_get(work)->parameters;
    struct node node = {work, work == call->op ? OP_NONE : call->op, .tag = call->tag};
    for (size_t i = 0; parameters[i]; i++) {
        if (parameters[i] == ARG_STREAM)
            continue;
        bool is_given = operation_takes(call->op, parameters[i]);
        node.values[i] = is_given ? call_value(call, parameters[i]) : (uint64_t)parameter_get(parameters[i])->fallback;
        node.objects[i] = is_given ? object_link(call_object(call, parameters[i])) : NULL;
        if (node.objects[i] && object_has_address(node.objects[i]))
            node.objects[i]->used = true;
    }
    return node;
}

struct node node_copy(const struct node *node) {
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        object_link(node->objects[i]);
    object_link(node->child);
    object_link(node->memory);
    return *node;
}

void node_to_call(const struct node *node, struct call *call) {
    const enum parameter_id *parameters = operation_get(node->op)->parameters;
    call_reset(call, node->op);
    call->tag = node->tag;
    call->is_node = true;
    call->rule = RULE_OK;
    call->wait_for_device = NO_DEVICE;
    for (size_t i = 0; parameters[i]; i++)
        call->arguments[parameters[i]] = (struct operand){node->values[i], object_link(node->objects[i])};
}

static int position_of(const struct node *node, enum parameter_id parameter) {
    const enum parameter_id *parameters = operation_get(node->op)->parameters;
    for (int i = 0; parameters[i]; i++)
        if (parameters[i] == parameter)
            return i;
    return -1;
}

uint64_t node_value(const struct node *node, enum parameter_id parameter) {
    int position = position_of(node, parameter);
    return position < 0 ? 0 : node->values[position];
}

struct object *node_object(const struct node *node, enum parameter_id parameter) {
    int position = position_of(node, parameter);
    return position < 0 ? NULL : node->objects[position];
}

struct object *node_freed(const struct node *node) {
    return operation_get(node->op)->destroys ? node_object(node, ARG_ADDR) : NULL;
}

static bool are_alike(const struct object *one, const struct object *other) {
    return one && other ? one->kind == other->kind && one->device == other->device : one == other;
}

/* NOLINTBEGIN(misc-no-recursion): child graphs nest only so deep */

/* CUDA promises no more than this: a memset may get another address and value, and only a plain copy can change. */
bool node_can_become(const struct node *node, const struct node *other) {
    const struct operation *work = operation_get(node->op);
    if (node->op != other->op || node->is_removed != other->is_removed || !node->child != !other->child ||
        node->memory || work->destroys || operation_takes(node->op, ARG_SRC_PITCH) ||
        operation_takes(node->op, ARG_DEPTH))
        return false;
    for (size_t i = 0; work->parameters[i]; i++) {
        enum parameter_id id = work->parameters[i];
        bool may_differ = node->objects[i] || work->family != FAMILY_COPY || id == ARG_VALUE ||
                          (id == ARG_SIZE && !operation_takes(node->op, ARG_VALUE));
        if (!are_alike(node->objects[i], other->objects[i]) || (!may_differ && node->values[i] != other->values[i]))
            return false;
    }
    return !node->child || nodes_can_become(&node->child->nodes, &other->child->nodes);
}

/* A runtime pairs nodes by the order in which they and their edges were added. */
bool nodes_can_become(const struct nodes *nodes, const struct nodes *other) {
    if (nodes->list.count != other->list.count || nodes->edges.count != other->edges.count || nodes->was_pruned ||
        other->was_pruned || nodes->is_opaque != other->is_opaque ||
        (nodes->edges.count &&
         memcmp(nodes->edges.items, other->edges.items, nodes->edges.count * sizeof *nodes->edges.items) != 0))
        return false;
    for (size_t i = 0; i < nodes->list.count; i++)
        if (!node_can_become(&nodes->list.items[i], &other->list.items[i]))
            return false;
    return true;
}

bool nodes_have(const struct nodes *nodes, bool (*is_meant)(const struct node *)) {
    ARRAY_EACH (node, nodes->list)
        if (is_meant(node) || (node->child && nodes_have(&node->child->nodes, is_meant)))
            return true;
    return false;
}

/* NOLINTEND(misc-no-recursion) */

void node_become(struct node *node, struct node other) {
    other.maker = node->maker;
    other.is_of_driver_api = node->is_of_driver_api;
    other.is_disabled = node->is_disabled;
    other.priority = node->priority;
    other.is_changed = true;
    node_free(node);
    *node = other;
}

uint32_t nodes_add(struct nodes *nodes, struct node node) {
    nodes->has_memory |= operation_get(node.op)->makes || operation_get(node.op)->destroys;
    nodes->nesting = MAX(nodes->nesting, node.child ? node.child->nodes.nesting + 1 : 0);
    *ARRAY_PUSH(nodes->list) = node;
    return (uint32_t)nodes->list.count - 1;
}

void nodes_remove(struct nodes *nodes, uint32_t index) {
    size_t kept = 0;
    node_free(&nodes->list.items[index]);
    nodes->list.items[index] = (struct node){.is_removed = true};
    ARRAY_EACH (edge, nodes->edges)
        if (edge->from != index && edge->to != index)
            nodes->edges.items[kept++] = *edge;
    nodes->edges.count = kept;
    nodes->was_pruned = true;
}

void nodes_copy(struct nodes *to, const struct object *graph) {
    const struct nodes *from = &graph->nodes;
    *to = (struct nodes){.source = graph->serial, from->is_opaque, from->was_pruned};
    ARRAY_EACH (node, from->list) {
        nodes_add(to, node_copy(node));
        if (node->memory)
            node->memory->graphs++;
    }
    to->copied = to->list.count;
    to->suspect = from->suspect;
    ARRAY_EACH (edge, from->edges)
        *ARRAY_PUSH(to->edges) = *edge;
}

struct edge *nodes_find_edge(const struct nodes *nodes, struct edge edge) {
    ARRAY_EACH (other, nodes->edges)
        if (other->from == edge.from && other->to == edge.to)
            return other;
    return NULL;
}

size_t nodes_count(const struct nodes *nodes) {
    size_t count = 0;
    ARRAY_EACH (node, nodes->list)
        count += !node->is_removed;
    return count;
}

struct node *nodes_find_named(const struct call *call, enum parameter_id exec) {
    const struct object *handle = call_object(call, ARG_NODE), *copy = call_object(call, exec);
    const struct nodes *nodes = copy ? &copy->nodes : &handle->parent->nodes;
    if (copy && (nodes->source != handle->parent->serial || handle->index >= nodes->copied))
        return NULL;
    return nodes->list.items[handle->index].is_removed ? NULL : &nodes->list.items[handle->index];
}

struct node_search nodes_find_ends(const struct nodes *nodes, bool roots) {
    struct node_search found = {0};
    bool *is_inner = memory_new(nodes->list.count, sizeof *is_inner);
    ARRAY_EACH (edge, nodes->edges)
        is_inner[roots ? edge->to : edge->from] = true;
    for (uint32_t i = 0; i < nodes->list.count; i++)
        if (!is_inner[i] && !nodes->list.items[i].is_removed)
            found = (struct node_search){found.count + 1, i};
    free(is_inner);
    return found;
}

bool nodes_branch(const struct nodes *nodes) {
    return nodes->list.count > 1 &&
           (nodes_find_ends(nodes, true).count > 1 || nodes_find_ends(nodes, false).count > 1 ||
            nodes->edges.count >= nodes->list.count);
}

struct node_search nodes_find_neighbours(const struct nodes *nodes, uint32_t index, bool before) {
    struct node_search found = {0};
    ARRAY_EACH (edge, nodes->edges)
        if ((before ? edge->to : edge->from) == index)
            found = (struct node_search){found.count + 1, before ? edge->from : edge->to};
    return found;
}

/* Kahn's algorithm. The edges out of each node form a list, numbered from 1. */
uint32_t *nodes_sort(const struct nodes *nodes) {
    size_t count = nodes->list.count, sorted = 0;
    uint32_t *order = memory_new(3 * count + nodes->edges.count + 1, sizeof *order);
    uint32_t *waits = order + count, *first = waits + count, *next = first + count;
    for (uint32_t i = (uint32_t)nodes->edges.count; i > 0; i--) {
        struct edge edge = nodes->edges.items[i - 1];
        waits[edge.to]++;
        next[i] = first[edge.from];
        first[edge.from] = i;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!waits[i])
            order[sorted++] = i;
    for (size_t done = 0; done < sorted; done++)
        for (uint32_t i = first[order[done]]; i; i = next[i])
            if (!--waits[nodes->edges.items[i - 1].to])
                order[sorted++] = nodes->edges.items[i - 1].to;
    if (sorted == count)
        return order;
    free(order);
    return NULL;
}

static bool indices_have(const struct indices *indices, uint32_t index) {
    ARRAY_EACH (own, indices->list)
        if (*own == index)
            return true;
    return false;
}

void indices_add(struct indices *indices, uint32_t index) {
    if (!indices_have(indices, index))
        *ARRAY_PUSH(indices->list) = index;
}

void indices_join(struct indices *indices, const struct indices *other) {
    ARRAY_EACH (index, other->list)
        indices_add(indices, *index);
}
