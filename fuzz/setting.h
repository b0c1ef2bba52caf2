/* Finds the settings of a fuzz target: which runtime to test, and how. */
#pragma once

#include "lib/ipc/fuzz_state.h"

/* The state of the `hipshake fuzz` that started this process; or else a private one, from the environment and a
 * probe of the runtime in a child process. It lasts as long as the process. Null on an error. */
struct fuzz_state *setting_find(struct error *error);
