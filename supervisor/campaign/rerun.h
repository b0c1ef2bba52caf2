/* Runs a worker's program again, beside the campaign and outside its counts, to learn more about a failure. The
 * campaign's own supervisor is held up meanwhile. */
#pragma once

#include "supervisor/process/supervisor.h"

/* All zeros is one that has run nothing. */
struct rerun {
    struct supervisor supervisor;
    char scratch[PATH_MAX];
    struct child *child; /* the worker whose evidence takes the place of the first one's, or null */
};

/* `settings` are the campaign's, with any changes. */
bool rerun_open(struct rerun *rerun, struct supervisor_settings settings);
/* For a hook of trial_run: keeps that worker, in place of any earlier one. */
void rerun_hold(struct rerun *rerun, struct child *child);
void rerun_drop(struct rerun *rerun);
/* Makes the held worker's hit stand for the one that failed, since the run knows none of these workers. */
void rerun_stand_for(struct rerun *rerun, const struct child *failed);
void rerun_close(struct rerun *rerun);
