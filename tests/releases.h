/* The HIP releases that scripts/test installs, and what each can do. */
#pragma once

#include "base/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct release {
    const char *version;
    int major, minor; /* the patch number that a runtime reports is a build number */
    bool vmm, sharing;
};

enum { RELEASE_6_3, RELEASE_6_1, RELEASE_6_0, RELEASE_5_2, RELEASE_COUNT };

static const struct release releases[RELEASE_COUNT] = {
    [RELEASE_6_3] = {"6.3.3", 6, 3, .vmm = true, .sharing = true},
    [RELEASE_6_1] = {"6.1.0", 6, 1, .vmm = true},
    [RELEASE_6_0] = {"6.0.2", 6, 0},
    [RELEASE_5_2] = {"5.2.3", 5, 2},
};

/* The path of its libamdhip64, in static storage. A missing release ends the test program as a failure.
 * The first answer is kept, so ask before changing HIPSHAKE_CACHE. */
static inline const char *release_library(const struct release *release) {
    static char cache[PATH_MAX], paths[RELEASE_COUNT][PATH_MAX];
    size_t index = 0; /* found by name, since each file has its own copy of the list */
    while (index < RELEASE_COUNT - 1 && strcmp(releases[index].version, release->version) != 0)
        index++;
    char *path = paths[index];
    if (!cache[0])
        file_cache_folder(cache, sizeof cache);
    text_format(path, PATH_MAX, "%s/runtimes/hip-%s/lib/libamdhip64.so.%d", cache, release->version, release->major);
    if (!file_exists(path)) {
        fprintf(stderr, "HIP %s is missing: there is no %s. scripts/test installs it.\n", release->version, path);
        exit(EXIT_FAILURE);
    }
    return path;
}
