/* Runs a worker's threads by a schedule: the one that its program gives, or under --chaos one that it draws as it goes.
 * Either way the journal has a log of the stalls. With no schedule, each of these functions does nothing. */
#pragma once

#include "lib/ipc/chaos.h"
#include "stress/worker.h"

/* Once the runtime is loaded and has its heap oracle, and before its first call. `table` is null without --chaos.
 * `may_trap` is false where somebody else has set breakpoints. */
void chaos_install(struct worker *worker, struct chaos_table *table, bool may_trap);
/* Before the threads of each program start, and after a fuzz target's program. */
void chaos_begin_program(struct worker *worker, uint64_t seed);
void chaos_end_program(void);

/* The rest is for each thread, without the worker's lock. */

/* What the runtime does as the thread ends is a part of its section. */
void chaos_begin_section(struct thread *thread);
/* For the main thread, around its wait for the others. */
void chaos_step_aside(void);
void chaos_come_back(void);
/* Waits for the thread's turn. `statement` is null at the end of the section. */
void chaos_begin_statement(const struct statement *statement);
void chaos_end_statement(const struct statement *statement);
/* A thread can be held only between these two. After the last, at exit, there is no end. */
void chaos_begin_call(enum operation_id op);
void chaos_end_call(void);
/* Makes a line of the schedule. */
void chaos_follow(const struct statement *statement);
