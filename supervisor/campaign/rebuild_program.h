/* A finding's program in a soak: the worker that failed and its neighbours, each starting when it did. For a
 * user's command it is made of the recorded calls, and is empty if there are none. */
#pragma once

#include "supervisor/process/supervisor.h"

/* How many statements come before each of the failed worker's own. */
unsigned rebuild_program_prefix_count(const struct supervisor *supervisor, const struct child *failed);
void rebuild_program_write(const struct supervisor *supervisor, const struct child *failed, struct text *text);
