/* The environment of a worker or a command, set between fork and exec. */
#pragma once

#include "supervisor/process/supervisor.h"

/* What the loader needs for the runtime. `first`, and when to call it, are as for root_links_export. */
void variables_set_loader(const struct worker_config *config, const char *first);
/* On hardware, a command gets the runtime under test only if the user named that. */
bool variables_give_command_runtime(const struct supervisor_settings *settings);
/* Each child has a TMPDIR of its own, which is removed when it ends. The probe's is the whole scratch folder, since it
 * may leave compiled kernels there for the workers. */
void variables_name_tmpdir(const struct supervisor *supervisor, const struct child *child, char path[PATH_MAX]);
void variables_set(const struct supervisor *supervisor, const struct child *child);
