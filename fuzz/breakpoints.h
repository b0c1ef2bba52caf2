/* Block coverage of a library that has no instrumentation. Each block gets a breakpoint, which goes when it is first
 * hit, so that known code runs at full speed. A process can arm one library, once. */
#pragma once

#include "fuzz/state.h"

/* It takes SIGTRAP. False if the library's blocks can't be found or changed. */
bool breakpoints_arm(const char *library, struct fuzz_state *state);
/* From here on, a block that is hit counts in the state. Those hit so far are start-up's. */
void breakpoints_start_counting(void);
/* How many blocks were hit since the last time, that no process forked from this one had hit before. */
unsigned breakpoints_take_new(void);
