/* Random calls and arguments, from the operations' descriptions alone. */
#pragma once

#include "lib/base/random.h"
#include "lib/program/mutator/genome.h"
#include "lib/program/mutator/mutator.h"

/* Where in a genome a call stands, or is to go. */
struct place {
    const struct mutator *mutator;
    struct genome *genome;
    struct random *random;
    unsigned position;
    int thread;
};

/* Inserts a likely call, and before it any that make what it needs. The position moves past them all. */
void draw_call(struct place *place, enum operation_id op);
enum operation_id draw_operation(const struct place *place);
/* The id of an earlier result of that type which the place may use, or 0. */
uint32_t draw_source(const struct place *place, enum type type);
/* Moves one argument of the gene at the place to an edge, or to another object. */
void draw_edge(const struct place *place);
