#include "stress/preload/loaded_runtime.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct search {
    const char *stem; /* a file's name, up to ".so" */
    const char *path; /* the loader's, or null */
};

/* A Python wheel may rename its copy, as in libamdhip64-1a2b3c4d.so.6. */
static int match_library(struct dl_phdr_info *library, size_t size, void *context) {
    struct search *search = context;
    const char *name = basename(library->dlpi_name);
    size_t length = strlen(search->stem);
    (void)size;
    if (strncmp(name, search->stem, length) == 0 && (name[length] == '.' || name[length] == '-'))
        search->path = library->dlpi_name;
    return search->path != NULL;
}

static const char *find_library(const char *stem) {
    struct search search = {.stem = stem};
    dl_iterate_phdr(match_library, &search);
    return search.path;
}

/* The first process to get here writes the paths. The others only compare their file with that one. */
static void note_library(struct launch *launch, const char *runtime) {
    struct stat status;
    if (stat(runtime, &status) != 0)
        return;
    uint64_t file = (uint64_t)status.st_dev << 32 ^ status.st_ino, first = 0;
    if (!atomic_compare_exchange_strong(&launch->runtime_file, &first, file)) {
        launch->has_several_runtimes |= first != file;
        return;
    }
    const char *rocr = find_library("libhsa-runtime64");
    if (!realpath(runtime, launch->runtime))
        *launch->runtime = '\0';
    if (!rocr || !realpath(rocr, launch->rocr))
        *launch->rocr = '\0';
}

void loaded_runtime_note(struct launch *launch) {
    static _Atomic bool is_noted;
    const char *runtime = is_noted ? NULL : find_library(launch->runtime_stem);
    if (!runtime || atomic_exchange(&is_noted, true))
        return;
    int saved = errno;
    note_library(launch, runtime);
    errno = saved;
}
