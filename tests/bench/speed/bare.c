/* One bare loop, in a process with no model, journal or supervisor. hipshake-speed starts it.
 *
 *     hipshake-bare DESCRIPTOR LOOP PROCESS */
#include "stress/runtime/soft.h"
#include "tests/bench/speed/loops.h"

#include <stdio.h>
#include <sys/mman.h>

int main(int count, char **arguments) {
    struct error error = {"this program is started by hipshake-speed"};
    struct scoreboard *board = count == 4 ? mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED,
                                                 (int)strtol(arguments[1], NULL, 10), 0)
                                          : MAP_FAILED;
    const struct orders *orders = board == MAP_FAILED ? NULL : &board->orders;
    bool is_ready = orders && (orders->backend != BACKEND_SOFT || soft_preload(orders->helpers, &error));
    struct runtime *runtime =
        is_ready ? runtime_open(&(struct runtime_options){orders->backend, orders->library, orders->helpers}, &error)
                 : NULL;
    if (!runtime) {
        fprintf(stderr, "%s\n", error.message);
        return 3;
    }
    const struct loop *loop = loop_find(arguments[2]);
    const void *image = loop->round ? survey_kernel_image(orders->backend, &orders->survey, &error) : NULL;
    return loop_run(loop, (struct bare){runtime, orders->survey.granularity}, image,
                    &board->counters[strtoul(arguments[3], NULL, 10)].rounds);
}
