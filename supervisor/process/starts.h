/* Cold and warm starts. HIP compiles its built-in kernels in a process's first stream. That takes some hundreds of
 * milliseconds in a fresh container, and a tenth of that where a cache has the result. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Before the fork: the kind of start that the child is to have. */
enum start_kind starts_choose(const struct supervisor *supervisor, const struct child *child);
/* In the child, once its other variables are set. */
void starts_export(const struct supervisor *supervisor, const struct child *child);
