/* The hang oracle. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Sets `kill_reason` in the evidence of each worker that has to be killed. */
void watchdog_look(struct supervisor *supervisor, uint64_t now);
