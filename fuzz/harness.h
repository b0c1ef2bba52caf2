/* A fuzz target: runs one program after another in this process, through the worker's executor and all its oracles.
 * A process has one. Any failure ends the process: see hits.h. */
#pragma once

#include "lib/ipc/fuzz_state.h"

/* Feedback is a map of counters. The model's features take the first part, and each program that is the first of
 * the campaign to reach a block of HIP or ROCr has a counter of its own in the second, in every process. */
enum { HARNESS_MODEL_COUNTERS = 8192, HARNESS_COUNTERS = 12288 };

/* Finds out what to test, and loads the runtime. It makes no call of it, so a fork may follow. */
struct fuzz_state *harness_load(void);
/* Starts the runtime, and the feedback from it. */
void harness_start(void);
/* Call it in the process that will run the inputs, after any fork. */
void harness_take_over(void);
/* Sets HARNESS_COUNTERS counters, which start as zeros. False if the input is no program that it can run. */
bool harness_run(const void *bytes, size_t length, unsigned char *counters);
/* Objects that a program has tainted are never freed. True once they hold so many descriptors that another process
 * should take over: ROCr slows down with their number, and the descriptors would run out. */
bool harness_is_cluttered(void);
struct mutator *harness_mutator(void);
