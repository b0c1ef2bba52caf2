/* The growth oracle: finds host memory that the runtime takes in each round of a steady loop, and never gives back.
 *
 * A loop is steady if it has STEADY_ROUNDS rounds or more, and each ends with no work running and with as many objects
 * alive as the one before. The oracle sees what HIP and ROCr make with `new`. */
#pragma once

#include "lib/program/interpreter.h"

/* Before the first round of a process's outermost loop. The process has one thread, and no heap oracle. */
void growth_enter_loop(const char *library, uint64_t rounds);
/* What is made from now on is put down to this operation. */
void growth_note_call(enum operation_id op);
/* After each round of that loop. It ends the worker with a finding if memory has grown all along. */
void growth_end_round(const struct model *model);
