/* libFuzzer runs its whole corpus whenever it starts, which is after each hit. A campaign runs each of those inputs
 * once, and then only repeats its feedback. */
#pragma once

#include "lib/ipc/fuzz_state.h"

/* Sets the input's counters, if they are known. */
bool memos_recall(const struct fuzz_state *state, uint64_t hash, unsigned char *counters);
/* It does nothing once there is no room. */
void memos_keep(struct fuzz_state *state, uint64_t hash, const unsigned char *counters);
