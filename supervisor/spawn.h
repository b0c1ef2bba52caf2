/* Starts one worker by fork and exec. */
#pragma once

#include "supervisor/supervisor.h"

/* Sets the child's pid, journal and output. Its trial, process and threads are set already. */
bool spawn_worker(const struct supervisor *supervisor, struct child *child, int stage_descriptor, struct error *error);
