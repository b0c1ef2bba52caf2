#include "stress/runtime/soft.h"

#include "lib/base/restart.h"
#include "lib/base/variable.h"
#include "softgpu/comgr_loader.h"
#include "softgpu/observer.h"
#include "softgpu/prepare.h"
#include "softgpu/settings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool soft_preload(const char *helpers, struct error *error) {
    char path[PATH_MAX];
    if (dlsym(RTLD_DEFAULT, SOFTGPU_PREPARE_SYMBOL))
        return true;
    if (strstr(getenv("LD_PRELOAD") ?: "", SOFTGPU_LIBRARY))
        return error_set(error, "cannot load %s/" SOFTGPU_LIBRARY ". Build or install hipshake again", helpers);
    /* The loader splits its list at spaces and colons. */
    if (strpbrk(helpers, " :"))
        TEXT_SET(path, "/proc/self/fd/%d/" SOFTGPU_LIBRARY, open(helpers, O_PATH));
    else
        TEXT_SET(path, "%s/" SOFTGPU_LIBRARY, helpers);
    variable_put_first("LD_PRELOAD", path, ":");
    variable_put_first("ASAN_OPTIONS", SOFTGPU_ASAN_OPTION, ":");
    return restart_program(error);
}

bool soft_prepare(struct runtime *runtime, struct error *error) {
    __typeof__(softgpu_prepare) *prepare = dlsym(RTLD_DEFAULT, SOFTGPU_PREPARE_SYMBOL);
    runtime->observer = dlsym(RTLD_DEFAULT, SOFTGPU_OBSERVER_SYMBOL);
    if (!prepare || !runtime->observer)
        return error_set(error,
                         "the software GPU, %s/" SOFTGPU_LIBRARY ", is not loaded. Build or install hipshake again, "
                         "and let any --wrap tool pass LD_PRELOAD on",
                         runtime->options.helpers);
    return prepare(runtime->options.library, error);
}

void soft_find_compiler(char *path, size_t size) {
    for (unsigned major = COMGR_OLDEST; major <= COMGR_NEWEST; major++) {
        char name[32];
        const struct link_map *map;
        TEXT_SET(name, COMGR_LIBRARY "%u", major);
        void *compiler = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
        if (compiler && dlinfo(compiler, RTLD_DI_LINKMAP, &map) == 0)
            text_format(path, size, "%s", map->l_name);
    }
}
