/* Notes in a command's journal which runtime its processes have loaded. That may be another than the one that hipshake
 * found, since a command can bring its own. It uses nothing but libc. */
#pragma once

#include "lib/ipc/launch.h"

/* Call it at each request to a GPU's driver. It does nothing once it has found this process's runtime. */
void loaded_runtime_note(struct launch *launch);
