/* Notes in the journal each request that AMD's driver refuses for lack of memory. It takes the place of libc's ioctl in
 * workers, fuzz targets and a user's command, and passes every call on unchanged. It uses nothing but libc. */
#pragma once

#include "lib/ipc/journal.h"

/* Starts to note them. The journal must last as long as the process. */
void refusals_watch(struct journal *journal, bool is_command);
