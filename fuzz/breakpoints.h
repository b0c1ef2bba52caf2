/* Block coverage of libraries that have no instrumentation. Each block gets a breakpoint, which is removed at its
 * first hit, so that known code runs at full speed. */
#pragma once

#include "lib/ipc/fuzz_state.h"

/* Finds the blocks of the loaded library whose path holds `name`. A fork may follow. */
void breakpoints_prepare(enum fuzz_library library, const char *name, struct fuzz_state *state);
/* Sets the breakpoints of a library, and takes SIGTRAP. False if it has none, or its code can't be changed. */
bool breakpoints_arm(enum fuzz_library library);
/* From here on, a block that is hit counts in the coverage. Blocks that start-up has hit don't count. */
void breakpoints_start_counting(void);
/* The blocks that are hit from here on are put down to this operation. */
void breakpoints_note_call(enum operation_id op);
/* Credits the blocks that were hit since the last time to an input that has run to its end, and tells the guide of
 * their branches. False if other inputs, in any process of the campaign, had them all. */
bool breakpoints_credit(struct guide *guide);
