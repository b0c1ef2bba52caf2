/* A process that stands between the supervisor and code that isn't ours: a wrapper, or a user's command. It adopts all
 * that this leaves behind, and kills them when the first process ends, on SIGTERM, and when the supervisor dies. */
#pragma once

#include "lib/ipc/launch.h"

/* In a detached child, which becomes the keeper. It returns only in the keeper's own child. */
/* Last of all the keeper removes the folder `scratch`, unless that is empty text. */
void subreaper_fork(struct launch *launch, const char *scratch);
