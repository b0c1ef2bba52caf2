/* Changes to a parsed program, in place. A statement keeps its `line` through them, and a new one has line 0. Where a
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

/* These two leave work for edit_settle. */
void edit_drop(struct statement *statement);
void edit_insert_loop(struct program *program, struct section *section, size_t from, int64_t times);

/* Takes out what was dropped, and then whatever that leaves pointless: uses of names that have gone, loops with no
 * body, barriers of one section, sends to nobody, empty threads, and processes that neither call nor relay. */
void edit_settle(struct program *program);

/* tidy.c: numbers the processes and threads from 0, and names such as p17 from 1, and adds the text. Programs that
 * differ only in those numbers get the same text. */
void tidy_print(struct program *program, struct text *text);
/* Whether one of the process's threads uses a name of another. */
bool tidy_shares_names(const struct program *program, unsigned process);
