/* Notices when a run can't get anywhere: the GPU is gone, or most workers fail for a reason that is no finding. It also
 * slows the starts down while every worker fails at once. */
#pragma once

#include "collector/run/run.h"
#include "supervisor/campaign/backoff.h"
#include "supervisor/campaign/progress.h"
#include "supervisor/process/supervisor.h"

/* Set the first four, and leave the rest zero. The pointers are borrowed. */
struct health {
    const struct supervisor *supervisor;
    struct run *run;
    struct progress *progress;
    bool is_unattended; /* only such a run backs off, and looks for a lost GPU */

    struct error failure; /* why the run must stop, or empty */
    struct backoff backoff;
    uint64_t errors_in_row; /* of hipshake's own */
    uint64_t gpu_seen_at;
    bool gpu_is_gone, has_told_of_pause;
};

/* Call it before a worker is recorded. If that failed because the GPU is gone, its incident is no longer a finding. */
void health_review(struct health *health, struct child *child);
/* Call it after a worker is recorded. */
void health_note(struct health *health, const struct child *child);
/* Adds to the summary how long starts were held back. */
void health_note_pauses(const struct health *health);
