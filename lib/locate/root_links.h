/* Lets a process use the libraries of a root (lib/locate/root.h). The loader is given one folder, which holds a link to
 * each library that the root is to provide. This machine provides the rest. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/trial_shm.h"

/* Fills in `root` for the runtime's library, and leaves it empty if that lies in no root. */
bool root_links_make(const char *library, const char *helpers, struct root_links *root, struct error *error);
/* Call it in a child, before its exec and after any other change to LD_AUDIT. If the exec is of a wrapper, which is to
 * keep this machine's libraries, `first` is the program that it will start. Otherwise it is null. */
void root_links_export(const struct root_links *root, const char *first);
