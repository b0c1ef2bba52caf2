/* Steps through a section as it runs, and turns statements into calls. Loops are never unrolled. */
#pragma once

#include "lib/program/model/call.h"
#include "lib/program/program.h"

/* What each name of a program stands for now. The threads of a process share one, under the model's lock. */
struct bindings {
    const struct program *program;
    uint64_t granularity;
    struct binding {
        bool bound;
        uint64_t value, fields[MAX_FIELDS];
        struct object *object; /* linked */
    } * names;
};

void bindings_init(struct bindings *bindings, const struct program *program, uint64_t granularity);
void bindings_free(struct bindings *bindings);
/* Resets the call to the statement's, with its arguments evaluated. It is SKIP_UNBOUND if a name has no value. */
void bindings_evaluate(const struct bindings *bindings, const struct statement *statement, struct call *call);
/* Binds the statement's name to the call's result, or unbinds it if there is none. */
void bindings_assign(struct bindings *bindings, const struct statement *statement, const struct call *call);

/* In a loop of this many rounds, the worker looks for host memory that grows. */
enum { STEADY_ROUNDS = 2048 };

/* A moment in a section's loops: how often each open one has gone round, from the outermost. */
struct counters {
    uint32_t at[MAX_LOOP_DEPTH];
};

/* Set `section`, and leave the rest zero. */
struct cursor {
    const struct section *section;
    uint32_t next;
    uint64_t iteration; /* how often any loop has gone round */
    unsigned depth;
    uint64_t rounds_left[MAX_LOOP_DEPTH];
    struct counters counters;
};

/* The next statement, or null at the end. It follows an `end` itself. After a `repeat`, call cursor_enter_loop. */
const struct statement *cursor_next(struct cursor *cursor);
void cursor_enter_loop(struct cursor *cursor, const struct call *repeat);
