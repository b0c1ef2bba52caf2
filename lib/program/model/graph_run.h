/* What a graph's nodes do when it runs. A launch is one piece of work on its stream, with one step for each node. */
#pragma once

#include "lib/program/model/model.h"

/* For a call that makes the runtime look at the nodes: changes its rule if one of them isn't valid now. */
void graph_judge_nodes(struct model *model, struct call *call, const struct object *graph);
void graph_judge_node(struct model *model, struct call *call, const struct node *node);
/* The rule that tells most about a graph, or RULE_NONE for a plain captured chain. */
enum rule_id graph_find_trait(const struct nodes *nodes);

/* Whether the launch comes under graph.frees-in-blocking-stream, even if another rule tells more. */
bool graph_frees_among_threads(const struct model *model, const struct call *call, const struct object *exec);

/* The parts of a launch. The first gives the call the spans of all nodes. */
void graph_judge_run(struct model *model, struct call *call, const struct object *exec);
void graph_begin_run(struct model *model, struct call *call, const struct object *exec);
void graph_finish_run(struct model *model, struct call *call, const struct object *exec);
/* The rule that tells most about giving the executable graph the parameters of those nodes; or RULE_NONE. */
enum rule_id graph_rule_for_update(const struct model *model, const struct object *exec, const struct nodes *nodes);
/* Whether the node is a copy of rows that HIP's runtime API added and the call is of its driver API, or the reverse. */
bool graph_mixes_apis(const struct model *model, const struct call *call, const struct node *node);
