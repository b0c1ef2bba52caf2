/* Processes below a child of ours, as /proc shows them. Under another PID namespace's /proc there are none. */
#pragma once

#include "lib/base/memory.h"

#include <stdbool.h>
#include <sys/types.h>

struct relatives {
    ARRAY(pid_t) members; /* parents before their children */
};

bool family_is_visible(void);
/* The caller frees the array. */
struct relatives family_below(pid_t ancestor);
bool family_is_below(pid_t pid, pid_t ancestor);
/* Whether every thread is stopped by a signal. */
bool family_is_stopped(pid_t pid);
bool family_is_traced(pid_t pid);
bool family_has_runtime(pid_t pid);
