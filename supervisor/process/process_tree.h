/* Processes below a child of ours, as /proc shows them. Under another PID namespace's /proc there are none. */
#pragma once

#include "lib/base/memory.h"

#include <stdbool.h>
#include <sys/types.h>

struct pid_list {
    ARRAY(pid_t) pids; /* parents before their children */
};

bool process_tree_is_visible(void);
/* The caller frees the array. */
struct pid_list process_tree_below(pid_t ancestor);
bool process_tree_is_below(pid_t pid, pid_t ancestor);
/* Whether every thread is stopped by a signal. */
bool process_tree_is_stopped(pid_t pid);
bool process_tree_is_traced(pid_t pid);
bool process_tree_has_runtime(pid_t pid);
