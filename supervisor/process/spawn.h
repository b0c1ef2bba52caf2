/* Starts one worker, or one copy of the user's command, by fork and exec. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Sets the child's pid, journal and output. Its trial, process and threads are set already. */
bool spawn_child(const struct supervisor *supervisor, struct child *child, int trial_shm_descriptor,
                 struct error *error);
/* In a new child: has it die with its parent and write to `output`. In a group of its own it is spared the terminal's
 * Ctrl-C, and so can be wound down in order. */
void spawn_detach(pid_t parent, int output);
