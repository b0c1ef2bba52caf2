/* The audit library that lib/ipc/redirect.h describes. It uses no libc, since an audit library gets a second copy of
 * libc, which valgrind mistakes for the program's. */
#include "lib/ipc/redirect.h"

#include "softgpu/comgr_loader.h"
#include "stress/preload/without_libc.h"

#include <link.h>

static struct route {
    const char *name, *variable;
    bool by_name_only; /* the start-up cache asks for the real compiler by its path */
    char path[PATH_MAX];
} routes[] = {
    {"libamdhip64.so", REDIRECT_HIP_VARIABLE},      {"libhiprtc.so", REDIRECT_HIPRTC_VARIABLE},
    {"libcuda.so", REDIRECT_CUDA_VARIABLE},         {"libhsa-runtime64.so", REDIRECT_HSA_VARIABLE},
    {COMGR_LIBRARY, REDIRECT_COMGR_VARIABLE, true}, {0},
};

static void read_variable(struct route *route, const char *variable) {
    const char *rest = after(route->variable, variable);
    for (size_t i = 0; rest && *rest == '=' && rest[i + 1] && i + 1 < sizeof route->path; i++)
        route->path[i] = rest[i + 1];
}

/* glibc gives a constructor what it gives to main. */
__attribute__((constructor)) static void read_routes(int count, char **arguments, char **variables) {
    (void)count, (void)arguments;
    for (; variables && *variables; variables++)
        for (struct route *route = routes; route->name; route++)
            read_variable(route, *variables);
}

static bool leads_to(const struct route *route, const char *name) {
    return after(route->name, route->by_name_only ? name : file_name_of(name)) != NULL;
}

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    for (struct route *route = routes; flag == LA_SER_ORIG && route->name; route++)
        if (*route->path && leads_to(route, name))
            return route->path;
    return (char *)name;
}
