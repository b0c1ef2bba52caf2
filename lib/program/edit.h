/* Builds a program, and changes one in place. The parser, the mutator and the minimiser all work through this. A
 * statement keeps its `line` through changes, and a new one has line 0. Where a
 * name was defined is not kept up to date: print the program and parse it again for that. */
#pragma once

#include "lib/program/program.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_STATEMENT(statement, program)                                                                             \
    ARRAY_EACH (statement##_section, (program)->sections)                                                              \
        ARRAY_EACH (statement, statement##_section->statements)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Calls are counted as they are written, and control statements are not calls. */
struct program_size {
    unsigned processes, threads, calls;
    unsigned most_threads, most_calls; /* in one process; in one thread */
};

struct program_size edit_measure(const struct program *program);
bool edit_is_call(const struct statement *statement);
/* Whether it waits for another section, or another waits for it. */
bool edit_is_meeting(const struct statement *statement);
bool edit_loop_has_meeting(const struct section *section, const struct statement *repeat);
/* The first value of a statement's argument, which must be given. */
struct value *edit_value(const struct program *program, const struct statement *statement, size_t argument);
/* How many calls the statements from `from` up to `to` make, as their loops go round. */
double edit_calls_made(const struct program *program, const struct section *section, size_t from, size_t to);

/* Building. All zeros is an empty program. A pointer that these return lasts until the next addition of its kind. */

struct section *edit_add_section(struct program *program, unsigned process, unsigned thread);
/* A name for a result of that operation. It returns the index, for a statement's `result`. */
int edit_add_name(struct program *program, const char *text, enum operation_id op);
/* The index of the barrier of that name, at which the last section now meets too. */
uint32_t edit_join_barrier(struct program *program, const char *name);
/* Gives the statement that many values for one argument, in place of any that it had. */
void edit_set_argument(struct program *program, struct statement *statement, size_t argument,
                       const struct value *values, uint32_t count);
/* A copy of a call, for another program or the same. Each name that it uses becomes its entry in `names`, unless that
 * is null, and its result has no name yet. */
struct statement edit_copy_call(struct program *to, const struct program *from, const struct statement *call,
                                const int *names);

/* These two leave work for edit_settle. */
void edit_drop(struct statement *statement);
void edit_insert_loop(struct program *program, struct section *section, size_t from, int64_t times);

/* For statements that were added in or around loops: sets the partners of `repeat` and `end`. */
void edit_pair_loops(struct program *program);
/* Takes out what was dropped, and then whatever that leaves pointless: uses of names that have gone, loops with no
 * body, barriers of one section, sends to nobody, empty threads, and processes that neither call nor relay. */
void edit_settle(struct program *program);
