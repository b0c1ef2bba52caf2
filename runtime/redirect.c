#include "runtime/redirect.h"

#include "softgpu/comgr_loader.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

static struct route {
    const char *name, *variable;
    bool is_exact; /* the start-up cache asks for the real compiler by its path */
    char *path;
} routes[] = {
    {"libamdhip64.so", REDIRECT_HIP_VARIABLE},      {"libhiprtc.so", REDIRECT_HIPRTC_VARIABLE},
    {"libcuda.so", REDIRECT_CUDA_VARIABLE},         {"libhsa-runtime64.so", REDIRECT_HSA_VARIABLE},
    {COMGR_LIBRARY, REDIRECT_COMGR_VARIABLE, true}, {0},
};

unsigned la_version(unsigned version) {
    for (struct route *route = routes; route->name; route++) {
        const char *path = getenv(route->variable);
        route->path = path ? strdup(path) : NULL;
    }
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

static bool leads_to(const struct route *route, const char *name) {
    return route->is_exact ? strcmp(name, route->name) == 0
                           : strncmp(basename(name), route->name, strlen(route->name)) == 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name) */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    for (const struct route *route = routes; flag == LA_SER_ORIG && route->name; route++)
        if (route->path && leads_to(route, name))
            return route->path;
    return (char *)name;
}
