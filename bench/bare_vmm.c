/* Prints the HIP calls a second of a bare loop of VMM cycles on softgpu, with no model, journal or check.
 *
 *     bare-vmm HELPERS-FOLDER SECONDS */
#include "base/clock.h"
#include "runtime/runtime.h"
#include "supervisor/locate.h"

#include <stdio.h>
#include <stdlib.h>

enum { CALLS_IN_CYCLE = 7, SIZE = 4096 };

static bool cycle(struct runtime *runtime) {
    const struct runtime_calls *calls = runtime->calls;
    uint64_t address;
    uint64_t handle;
    return !calls->reserve(runtime, &address, SIZE, 0, 0, 0) &&
           !calls->create(runtime, &handle, SIZE, &(struct runtime_allocation){1, 1}, 0) &&
           !calls->map(runtime, address, SIZE, 0, handle, 0) &&
           !calls->set_access(runtime, address, SIZE, &(struct runtime_access){0, 3, 1}, 1) &&
           !calls->unmap(runtime, address, SIZE) && !calls->release(runtime, handle) &&
           !calls->address_free(runtime, address, SIZE);
}

int main(int count, char **arguments) {
    static char library[PATH_MAX];
    struct error error = {"usage: bare-vmm HELPERS-FOLDER SECONDS"};
    struct runtime *runtime = NULL;
    if (count == 3 && locate_runtime(BACKEND_SOFT, NULL, library, &error))
        runtime = runtime_open(&(struct runtime_options){BACKEND_SOFT, library, arguments[1]}, &error);
    if (!runtime || !cycle(runtime)) {
        fprintf(stderr, "%s\n", runtime ? "a call failed" : error.message);
        return 3;
    }
    uint64_t began = clock_now();
    uint64_t cycles = 0;
    for (uint64_t end = began + strtoull(arguments[2], NULL, 10) * SECOND; clock_now() < end; cycles++)
        if (!cycle(runtime))
            return 3;
    printf("%.0f\n", (double)cycles * CALLS_IN_CYCLE * SECOND / (double)(clock_now() - began));
    return 0;
}
