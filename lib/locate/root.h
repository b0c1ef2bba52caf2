/* A root is another system's unpacked file system, such as a container image's, that holds the runtime under test.
 * Nothing here runs or changes a root. */
#pragma once

#include "lib/base/memory.h"

#include <limits.h>
#include <stdbool.h>

struct root_folders {
    ARRAY(char *) paths; /* with links resolved; root_folders_free frees them */
};

/* The root that `path` is, or lies in. `path` is resolved already. This machine's own file system is no root. */
bool root_of(const char *path, char root[PATH_MAX]);
/* As realpath, but an absolute link inside a root leads to that root's file, and not to this machine's. */
bool root_resolve(const char *path, char resolved[PATH_MAX]);
/* Adds the folders in which the root keeps its libraries: ROCm's first, then its loader's. */
void root_list_folders(const char *root, struct root_folders *folders);
void root_folders_free(struct root_folders *folders);
