/* The plan of a random graph, and the lines that build it. Each step reads and writes slots of two buffers, and depends
 * on the steps that it would otherwise race with. */
#pragma once

#include "lib/program/generator/state.h"

enum step_sort {
    SORT_MEMSET,
    SORT_COPY,
    SORT_KERNEL,
    SORT_HOST,
    SORT_WORDS,
    SORT_ROWS,
    SORT_BOX,
    SORT_TO_SYMBOL,
    SORT_FROM_SYMBOL,
    SORT_EMPTY, /* from here on a stream has no such work */
    SORT_RECORD,
    SORT_WAIT,
    SORT_CHILD,
    SORTS,
};

enum { DAG_STEPS = 12, DEVICE_SLOTS = 5, PINNED_SLOTS = 2, SYMBOL_SLOT = DEVICE_SLOTS + PINNED_SLOTS, NO_SLOT };

struct dag_step {
    enum step_sort sort;
    unsigned to, from; /* slots */
    unsigned size;     /* a multiple of 8 */
    unsigned after;    /* a bit for each step that it depends on */
    bool has_default_kind;
};

/* Its buffers are $d and $b, its kernel $f or $c, its fat binary $a, and its events $e and $w. */
struct dag {
    unsigned name;
    unsigned slot_size;
    unsigned sorts; /* a bit for each that it has */
    bool is_compiled;
    struct dag_step steps[DAG_STEPS];
    unsigned count;
};

/* One graph that was built by the plan. Its name is $g, and its nodes have the names that follow. */
struct dag_graph {
    unsigned name;
    bool is_captured;
};

void dag_plan(struct generator *generator, struct dag *dag, bool is_for_capture);
struct dag_graph dag_build(struct generator *generator, const struct dag *dag, bool by_capture);
struct snippet dag_node(const struct generator *generator, struct dag_graph graph, unsigned step);
/* Gives the step's node other values that race with nothing, in the executable graph `exec` unless that is empty. */
void dag_change(struct generator *generator, const struct dag *dag, struct dag_graph graph, unsigned step,
                struct snippet exec);
void dag_ask(struct generator *generator, const struct dag *dag, struct dag_graph graph, unsigned step);
