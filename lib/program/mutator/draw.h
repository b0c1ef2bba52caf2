/* Random calls and arguments, from the operations' rows alone. */
#pragma once

#include "lib/base/random.h"
#include "lib/program/mutator/mutator.h"
#include "lib/program/mutator/parts.h"

enum { DRAW_CANDIDATES = 3 }; /* of which a guide chooses one */

/* One change to a program, and where it is made. */
struct mutation {
    struct mutator *mutator;
    struct program *parts;
    struct random *random;
    struct position at;
    unsigned depth; /* of the makers that are being drawn for a call */
};

/* Inserts a likely call, and before it any that make what it needs. The position moves past them all. */
void draw_call(struct mutation *mutation, enum operation_id op);
/* Another function of HIP's for the operation, or null. */
const char *draw_via(const struct mutation *mutation, enum operation_id op);
enum operation_id draw_operation(const struct mutation *mutation);
/* An earlier result of that type which a call here may use, or null. */
struct value draw_name(const struct mutation *mutation, enum type type);
/* Moves one argument of the call here to an edge, or to another object. */
void draw_edge(const struct mutation *mutation);
