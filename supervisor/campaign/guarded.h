/* Heap damage shows long after it was done, often in hipshake's own code. So a program that crashes there is run again
 * under --heap guard, where a use after free faults at the instruction that makes it. */
#pragma once

#include "supervisor/campaign/rerun.h"

/* `failed` is the worker that crashed, and its supervisor `running` is held up meanwhile. If the guard catches the
 * runtime, the incident of `failed` becomes that finding, whose evidence is that of guarded->child. Otherwise the
 * incident's detail says what was tried. */
void guarded_run(struct rerun *guarded, const struct supervisor *running, struct child *failed,
                 const struct text *program);
