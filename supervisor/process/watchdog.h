/* The hang oracle. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Sets the intervention in the evidence of each worker that has one coming. */
void watchdog_look(struct supervisor *supervisor, uint64_t now);
