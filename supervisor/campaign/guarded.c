#include "supervisor/campaign/guarded.h"

#include "supervisor/campaign/trial.h"

#define LONGEST_SEARCH (10 * SECOND)

enum { MOST_RUNS = 20 };

static bool is_caught(const struct incident *incident) {
    return incident->outcome == OUTCOME_FINDING && signature_has(&incident->signature, FIELD_REASON, HEAP_REASON);
}

/* Holds the first worker in which the guard catches the runtime, or that hangs or meets a reset. */
static bool hold_if_caught(void *context, struct child *child) {
    struct rerun *guarded = context;
    if (!guarded->child && (is_caught(&child->incident) || incident_reason_to_stop(&child->incident)))
        rerun_hold(guarded, child);
    return guarded->child != NULL;
}

/* Returns the number of runs that were begun. */
static unsigned search(struct rerun *guarded, const struct text *program) {
    struct trial_request request = {.program = program,
                                    .deadline = clock_now() + LONGEST_SEARCH,
                                    .worker_ended = hold_if_caught,
                                    .context = guarded};
    struct trial_result result = {0};
    struct error ignored;
    while (guarded->supervisor.trials < MOST_RUNS && !guarded->child && result.end < TRIAL_END_REFUSED &&
           clock_now() < request.deadline)
        trial_run(&guarded->supervisor, &request, &result, &ignored);
    trial_result_free(&result);
    return (unsigned)guarded->supervisor.trials;
}

void guarded_run(struct rerun *guarded, const struct supervisor *running, struct child *failed,
                 const struct text *program) {
    struct incident *incident = &failed->incident;
    struct text detail = {0};
    struct supervisor_settings settings = running->settings;
    settings.config.heap = HEAP_GUARD;
    unsigned runs = rerun_open(guarded, settings) ? search(guarded, program) : 0;
    if (guarded->child) {
        *incident = guarded->child->incident;
        text_print(&detail,
                   "%s That was in run %u under --heap guard, of a program that had crashed in hipshake's code.",
                   incident->detail, runs);
        rerun_stand_for(guarded, failed);
        guarded->child->evidence.is_guarded = true;
    } else if (runs) {
        text_print(&detail, "%s%s In %u more run%s, --heap guard caught no use after free.", incident->detail,
                   incident->outcome == OUTCOME_FINDING ? "" : ".", runs, runs == 1 ? "" : "s");
    }
    if (detail.length)
        TEXT_SET(incident->detail, "%s", text_string(&detail));
    text_free(&detail);
}
