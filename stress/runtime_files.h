/* Keeps the files that HIP makes for IPC from outlasting a trial. */
#pragma once

#include "lib/ipc/litter.h"

/* `library` is HIP's path. The litter must last as long as the process. */
void runtime_files_watch(const char *library, struct litter *litter);
