/* A C file has no hooks, and so can't follow a schedule. In its place, the threads of a race go round in loops, and a
 * timer pauses the one that was held at random places. */
#pragma once

#include "lib/program/program.h"

/* Sets `looped` to a copy of the program with no schedule, which the caller frees. Each process whose stall names a
 * race gets the loops, and its `stall` then stands for the timer. False, with nothing to free, if there is no schedule.
 */
bool race_loops_make(const struct program *program, struct program *looped);
