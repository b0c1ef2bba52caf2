/* Heap damage shows long after it was done, often in hipshake's own code. So a program that crashes there is run again
 * under --heap guard, where a use after free faults at the instruction that makes it. */
#pragma once

#include "supervisor/process/supervisor.h"

/* All zeros is one that has run nothing. */
struct guarded {
    bool is_open;
    struct supervisor supervisor;
    char scratch[PATH_MAX];
    struct child *child; /* the worker in which the guard caught the runtime, or null */
};

/* Holds up `running` meanwhile. If the guard catches the runtime, `incident` becomes that finding, and its evidence is
 * that of guarded->child. Otherwise its detail says what was tried. `failed` is the worker that crashed. */
void guarded_run(struct guarded *guarded, struct supervisor *running, const struct child *failed,
                 const struct text *program, struct incident *incident);
void guarded_close(struct guarded *guarded, struct supervisor *running);
