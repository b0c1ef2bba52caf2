/* Building and searching the nodes of a graph. */
#pragma once

#include "lib/program/model/call.h"

enum { MAX_NODES = 1 << 18, MAX_NESTING = 8, NO_NODE = -1 };

/* A node that does `work` with those of the call's arguments that it takes. The caller frees it, or adds it. */
struct node node_of_call(const struct call *call, enum operation_id work);
struct node node_copy(const struct node *node);
/* Sets up the call that the node stands for, on the null stream. */
void node_to_call(const struct node *node, struct call *call);
uint64_t node_value(const struct node *node, enum parameter_id parameter);
struct object *node_object(const struct node *node, enum parameter_id parameter);
/* Null unless the node frees memory. */
struct object *node_freed(const struct node *node);
/* Whether an executable graph's node is sure to take the other's parameters. */
bool node_can_become(const struct node *node, const struct node *other);
/* Gives it the other's work, which it takes over. */
void node_become(struct node *node, struct node other);

/* It takes the node over, and returns its index. */
uint32_t nodes_add(struct nodes *nodes, struct node node);
void nodes_remove(struct nodes *nodes, uint32_t index);
void nodes_copy(struct nodes *to, const struct object *graph);
/* Null if there is no such edge. */
struct edge *nodes_find_edge(const struct nodes *nodes, struct edge edge);
size_t nodes_count(const struct nodes *nodes);
/* It looks in child graphs too. */
bool nodes_have(const struct nodes *nodes, bool (*is_meant)(const struct node *));
/* Whether the two have the same edges, and each node of the first can become the second's. */
bool nodes_can_become(const struct nodes *nodes, const struct nodes *other);

/* The node that the call's `node` names, in the executable graph that `exec` names, if it names one. Null if that has
 * no such node. */
struct node *nodes_find_named(const struct call *call, enum parameter_id exec);

/* How many nodes there are of one sort, and the index of the last. */
struct node_search {
    size_t count;
    uint32_t last;
};

/* Those with no edge into them; or with none out of them. */
struct node_search nodes_find_ends(const struct nodes *nodes, bool roots);
/* Whether they are anything but one chain. */
bool nodes_branch(const struct nodes *nodes);
/* Those with an edge into that node; or out of it. */
struct node_search nodes_find_neighbours(const struct nodes *nodes, uint32_t index, bool before);
/* All indices, each after those that it depends on; or null if there is a cycle. The caller frees them. */
uint32_t *nodes_sort(const struct nodes *nodes);

/* Adds an index, unless it is there. */
void indices_add(struct indices *indices, uint32_t index);
void indices_join(struct indices *indices, const struct indices *other);
