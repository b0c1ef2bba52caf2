#include "stress/runtime/companions.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/ipc/root_audit.h"
#include "softgpu/comgr_loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* In a root, the name alone leads to the file beside HIP, also through a link that is absolute. */
void *companions_open(const char *hip_library, const char *name) {
    char path[PATH_MAX];
    TEXT_SET(path, "%.*s%s", (int)(basename(hip_library) - hip_library), hip_library, name);
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD)
               ?: dlopen(file_exists(path) && !getenv(ROOT_LIBRARIES_VARIABLE) ? path : name, RTLD_NOW | RTLD_LOCAL);
}

void companions_load_rocr(const char *hip_library) {
    char path[PATH_MAX];
    TEXT_SET(path, "%.*s" ROCR_LIBRARY, (int)(basename(hip_library) - hip_library), hip_library);
    if (file_exists(path))
        companions_open(hip_library, ROCR_LIBRARY);
}

void companions_find_rocr(char path[PATH_MAX]) {
    const struct link_map *map;
    void *rocr = dlopen(ROCR_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (!rocr || dlinfo(rocr, RTLD_DI_LINKMAP, &map) != 0 || !realpath(map->l_name, path))
        *path = '\0';
}

/* Which comgr a build wants stands only in its own text. */
bool companions_check_comgr(const char *hip_library, struct error *error) {
    struct text file = {0};
    char name[sizeof COMGR_LIBRARY + 1] = "";
    file_read(hip_library, GIB, &file, error);
    const char *found = memmem(text_string(&file), file.length, COMGR_LIBRARY, strlen(COMGR_LIBRARY));
    if (found)
        TEXT_SET(name, "%s", found);
    text_free(&file);
    return !*name || companions_open(hip_library, name) ||
           error_set(error,
                     "%s finds no GPU, because its compiler, %s, cannot be loaded: %s. Name a complete "
                     "installation with --runtime",
                     hip_library, name, dlerror());
}
