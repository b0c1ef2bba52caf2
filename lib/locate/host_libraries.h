/* The shared libraries that this machine's loader finds by name. */
#pragma once

#include "lib/base/text.h"

#include <limits.h>

struct host_libraries {
    struct text cache; /* the text of ld.so.cache; the caller frees it with text_free */
};

void host_libraries_read(struct host_libraries *libraries);
/* False if the loader knows no such library. `path` gets its path, with links resolved. */
bool host_libraries_find(const struct host_libraries *libraries, const char *name, char path[PATH_MAX]);
