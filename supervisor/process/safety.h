/* The safety stops: the reasons after which no more work is started. A hang or a reset of a real GPU is one, since more
 * load would hurt those who share it. A process that outlasts SIGKILL and a signal from the user are the others.
 *
 * A run has one of these for all of its supervisors. Each supervisor notes here what it sees, and starts nothing once
 * there is a reason to stop. A command with several runs must pass a stop in one on to the others. */
#pragma once

#include "supervisor/process/kernel_watch.h"

#include <sys/types.h>

/* Set `is_hardware`, and leave the rest zero. Whoever opens `kernel_watch` closes it. */
struct safety {
    bool is_hardware;
    struct kernel_watch kernel_watch;
    int signal; /* the last SIGINT, SIGTERM or SIGHUP, or 0 */
    unsigned signal_count;
    const char *gpu_trouble; /* the first sign that a real GPU has hung or been reset, or null */
    char unkillable[128];    /* a sentence about the first process that could not be killed, or empty */
};

/* `trouble` is a constant string, as from incident_reason_to_stop, or null. It counts only on hardware. */
void safety_note_gpu_trouble(struct safety *safety, const char *trouble);
void safety_note_unkillable(struct safety *safety, pid_t pid);
/* Gives `safety` the reasons to stop that `other` has, if it has none of its own. */
void safety_copy_stops(struct safety *safety, const struct safety *other);
/* Reads the kernel's log. Returns the reason to stop, in words that can follow "after", or null if there is none. */
const char *safety_check(struct safety *safety);
