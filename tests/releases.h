/* The HIP releases that scripts/test installs, and what each can do. */
#pragma once

#include "lib/base/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct release {
    const char *version;
    int major, minor; /* the patch number that a runtime reports is a build number */
    bool vmm, sharing;
    bool is_root;
};

/* Those from RELEASE_COUNT on are root file systems, which only a process that hipshake starts can load. */
enum {
    RELEASE_6_3,
    RELEASE_6_1,
    RELEASE_6_0,
    RELEASE_5_2,
    RELEASE_COUNT,
    RELEASE_7_2 = RELEASE_COUNT,
    RELEASE_6_4,
    RELEASE_COUNT_WITH_ROOTS
};

/* Only the plain build tests the three oldest releases. tests/runtime/CMakeLists.txt leaves out the same ones. */
#ifdef __SANITIZE_ADDRESS__
enum { RELEASE_COUNT_TESTED = RELEASE_6_3 + 1 };
#else
enum { RELEASE_COUNT_TESTED = RELEASE_COUNT };
#endif

static const struct release releases[RELEASE_COUNT_WITH_ROOTS] = {
    [RELEASE_6_3] = {"6.3.3", 6, 3, .vmm = true, .sharing = true},
    [RELEASE_6_1] = {"6.1.0", 6, 1, .vmm = true},
    [RELEASE_6_0] = {"6.0.2", 6, 0},
    [RELEASE_5_2] = {"5.2.3", 5, 2},
    [RELEASE_7_2] = {"7.2.4", 7, 2, .vmm = true, .sharing = true, .is_root = true},
    [RELEASE_6_4] = {"6.4.3", 6, 4, .vmm = true, .sharing = true, .is_root = true},
};

static inline bool release_is_tested(int release) {
    return release < RELEASE_COUNT_TESTED || releases[release].is_root;
}

/* The path of its libamdhip64, in static storage. A release that is missing, or that this build doesn't test, ends the
 * test program as a failure. The first answer is kept, so ask before changing HIPSHAKE_CACHE. */
static inline const char *release_library(const struct release *release) {
    static char cache[PATH_MAX], paths[RELEASE_COUNT_WITH_ROOTS][PATH_MAX];
    int index = 0; /* found by name, since each file has its own copy of the list */
    while (index < RELEASE_COUNT_WITH_ROOTS - 1 && strcmp(releases[index].version, release->version) != 0)
        index++;
    if (!release_is_tested(index)) {
        fprintf(stderr, "This build doesn't test HIP %s: ask release_is_tested first.\n", release->version);
        exit(EXIT_FAILURE);
    }
    char *path = paths[index];
    if (!cache[0])
        file_cache_folder(cache, sizeof cache);
    text_format(path, PATH_MAX, "%s/runtimes/hip-%s/%s/libamdhip64.so.%d", cache, release->version,
                release->is_root ? "usr/lib/x86_64-linux-gnu" : "lib", release->major);
    if (!file_exists(path)) {
        fprintf(stderr, "HIP %s is missing: there is no %s. scripts/test installs it.\n", release->version, path);
        exit(EXIT_FAILURE);
    }
    return path;
}
