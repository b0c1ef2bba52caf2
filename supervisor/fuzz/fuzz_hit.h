/* From the inputs that a fuzz target last ran to one program that a fresh worker can run. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/ipc/fuzz_state.h"

/* Fills in as much of a signature as the target said of the input's failure. */
void fuzz_hit_name(const struct fuzz_input *input, struct signature *signature);

/* Adds a program of these inputs in order, with a `clean_up` after each but the last. It holds only the calls that the
 * target made, and not those that it skipped. Only the last has its schedule, which
 * `schedule` may have the log of. False if the result is no program. */
bool fuzz_hit_print(const struct fuzz_input *inputs, size_t count, const struct schedule_log *schedule,
                    struct text *text);
