/* One bare loop, in a process with no model, journal or supervisor. hipshake-speed starts it.
 *
 *     hipshake-bare DESCRIPTOR LOOP PROCESS */
#include "stress/runtime/soft.h"
#include "tests/bench/speed/loops.h"

#include <stdio.h>
#include <sys/mman.h>

int main(int count, char **arguments) {
    struct error error = {"this program is started by hipshake-speed"};
    struct bench_shm *shm =
        count == 4 ? mmap(NULL, sizeof *shm, PROT_READ | PROT_WRITE, MAP_SHARED, (int)strtol(arguments[1], NULL, 10), 0)
                   : MAP_FAILED;
    const struct worker_config *config = shm == MAP_FAILED ? NULL : &shm->config;
    bool is_ready = config && (config->backend != BACKEND_SOFT || soft_preload(config->helpers, &error));
    struct runtime *runtime =
        is_ready ? runtime_open(&(struct runtime_options){config->backend, config->library, config->helpers}, &error)
                 : NULL;
    if (!runtime) {
        fprintf(stderr, "%s\n", error.message);
        return 3;
    }
    const struct loop *loop = loop_find(arguments[2]);
    const void *image = loop->round ? capabilities_kernel_image(config->backend, &config->capabilities, &error) : NULL;
    return loop_run(loop, (struct bare){runtime, config->capabilities.granularity}, image,
                    &shm->counters[strtoul(arguments[3], NULL, 10)].rounds);
}
