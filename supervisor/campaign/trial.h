/* Runs one trial to its end: a program, or copies of the user's command, in fresh processes.
 *
 * Every command that runs trials one at a time does so through trial_run. It starts nothing after a safety stop
 * (process/safety.h), and ends the workers that are left when one comes. */
#pragma once

#include "collector/run/run.h"
#include "supervisor/process/supervisor.h"

#define TRIAL_OVER_LIMIT "calls skipped over --vram or another limit of hipshake's"

/* Where several apply, the last one counts. */
enum trial_end {
    TRIAL_END_RAN,
    TRIAL_END_VOID,    /* a worker failed to set up or was killed from outside, or all were cut short */
    TRIAL_END_REFUSED, /* the program is at fault */
    TRIAL_END_STOPPED, /* it was not started, or was broken off by the deadline or a stop */
};

/* Everything is borrowed, and the hooks may be null. */
struct trial_request {
    const struct text *program; /* or null, for the user's command */
    unsigned copies;            /* of that command */
    uint64_t deadline;          /* on the monotonic clock, or 0 */

    /* Is called for each process that ends, before it is added to the result, and may change its `incident`. Returns
     * whether the trial has shown all that is wanted, so that the other workers can leave early. */
    bool (*worker_ended)(void *context, struct child *child);
    /* Is called at least every tenth of a second. Returns whether to break the trial off. */
    bool (*tick)(void *context);
    void *context;
};

/* All zeros is an empty one. It may be used for one trial after another, and the caller frees it. */
struct trial_result {
    enum trial_end end;
    char why[INCIDENT_DETAIL]; /* why it was void or refused, or else why a worker was cut short */
    unsigned workers, outcomes[OUTCOME_COUNT];
    struct run_totals totals;
    ARRAY(struct incident) findings;
};

/* Workers that run beside the user's command are its neighbours. They are left out of the result, and leave with its
 * last copy. Returns false if a process could not be started. */
bool trial_run(struct supervisor *supervisor, const struct trial_request *request, struct trial_result *result,
               struct error *error);
/* Likewise for several programs at once, in place of the request's, with a result for each. None leaves early. */
bool trial_run_side_by_side(struct supervisor *supervisor, const struct trial_request *request,
                            const struct text *const *programs, size_t count, struct trial_result *results,
                            struct error *error);
/* The second half of trial_run, for workers that are running already: waits until all have ended. */
void trial_wait(struct supervisor *supervisor, const struct trial_request *request, struct trial_result *result);
void trial_result_free(struct trial_result *result);

/* Whether so many trials were void that more are pointless. */
bool trial_voids_prevail(uint64_t voids, uint64_t trials);
