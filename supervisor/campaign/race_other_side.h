/* Recognises a race that is already known when it is met from its other side.
 *
 * A thread that blocks on a held thread's lock is in effect held too, and the window that matters may be its own. The
 * stall then seems to have a window in a function that only has the lock. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Offsets in HIP. The owner frees the array. */
struct race_functions {
    ARRAY(uint32_t) list;
};

bool race_functions_have(const struct race_functions *races, uint32_t function);
/* If the worker has crashed in one of these functions or just beneath it, in the thread that a stall last blocked or on
 * a deleted block, or on a block that was deleted there: that function. Otherwise 0. `library` is HIP, and `identity`
 * its build. */
uint32_t race_other_side_of(const struct child *failed, const struct race_functions *races, const char *library,
                            const char *identity);
