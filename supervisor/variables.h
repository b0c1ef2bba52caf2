/* The environment of a worker or a command, set between fork and exec. */
#pragma once

#include "supervisor/supervisor.h"

void variables_set(const struct supervisor *supervisor, const struct child *child);
