#include "supervisor/campaign/health.h"

#include "collector/json.h"
#include "supervisor/campaign/target_runtime.h"

#include <sys/param.h>

#define EARLY_FOR_COMMAND (2 * SECOND)
#define PAUSE_TO_LOOK (8 * BACKOFF_FIRST_PAUSE)

/* So many rounds take the back-off well over a minute, which a passing trouble doesn't last. */
enum { TOLERATED_ERRORS = 10, TOLERATED_ROUNDS = 20 };

static bool is_of_gpu(const struct incident *incident) {
    return text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-");
}

static bool failed_early(const struct child *child) {
    return child->is_command ? child->evidence.time - child->started < EARLY_FOR_COMMAND
                             : child->evidence.journal->phase <= PHASE_STARTUP;
}

static bool is_over(const struct health *health) {
    return health->run->stopped || *health->failure.message || safety_check(health->supervisor->settings.safety);
}

/* It asks twice, since a runtime that misses its GPU only now and then is a finding. */
static void look_for_gpu(struct health *health) {
    struct error error;
    if (is_over(health))
        return;
    health->gpu_seen_at = clock_now();
    if (!target_runtime_is_gone(health->supervisor, &error))
        return;
    clock_sleep(SECOND);
    health->gpu_is_gone = target_runtime_is_gone(health->supervisor, &error);
    if (health->gpu_is_gone)
        error_format(&health->failure, "the GPU is gone: %.900s", error.message);
}

void health_review(struct health *health, struct child *child) {
    struct incident *incident = &child->incident;
    if (!health->is_unattended || incident->outcome != OUTCOME_FINDING || is_of_gpu(incident) ||
        incident_reason_to_stop(incident) || *incident->signature.fields[FIELD_INJECTED] ||
        !(child->is_command || failed_early(child)))
        return;
    bool would_be_listed = !health->run->was_full_for_new && !run_find(health->run, &incident->signature);
    if (would_be_listed && health->gpu_seen_at < child->evidence.moment)
        look_for_gpu(health);
    if (health->gpu_is_gone)
        *incident = (struct incident){
            .outcome = OUTCOME_INTERRUPTED, .detail = "the GPU was gone", .of_command = child->is_command};
}

/* A worker that did some work before its finding counts as a success, unless the GPU failed under it. */
static void pace(struct health *health, const struct child *child) {
    enum worker_outcome outcome = child->incident.outcome;
    if (outcome == OUTCOME_KILLED || health->supervisor->asked_to_stop)
        return;
    if (outcome == OUTCOME_FINISHED || outcome == OUTCOME_SKIPPED ||
        !(failed_early(child) || outcome == OUTCOME_HARNESS_ERROR || is_of_gpu(&child->incident))) {
        backoff_note_success(&health->backoff, clock_now());
        return;
    }
    backoff_note_failure(&health->backoff, health->run->setting.workers, clock_now());
    if (health->backoff.pause < PAUSE_TO_LOOK)
        return;
    if (health->gpu_seen_at + health->backoff.pause < child->started || !health->has_told_of_pause)
        look_for_gpu(health);
    if (!health->has_told_of_pause && !is_over(health))
        progress_say(health->progress, "Every worker fails at once. Starts are slowed until one gets through.");
    health->has_told_of_pause = true;
}

static void stop_for_errors(struct health *health, const struct incident *incident) {
    const struct run *run = health->run;
    if (incident->outcome != OUTCOME_HARNESS_ERROR) {
        health->errors_in_row = incident->outcome == OUTCOME_KILLED ? health->errors_in_row : 0;
        return;
    }
    uint64_t errors = run->outcomes[OUTCOME_HARNESS_ERROR];
    bool are_most = errors >= TOLERATED_ERRORS && 2 * errors > run->starts;
    bool are_lasting = ++health->errors_in_row >= (uint64_t)TOLERATED_ROUNDS * MAX(run->setting.workers, 2);
    if ((are_most || are_lasting) && !*health->failure.message)
        error_format(&health->failure, "most workers fail for a reason that is no finding: %.900s", incident->detail);
}

void health_note(struct health *health, const struct child *child) {
    stop_for_errors(health, &child->incident);
    if (health->is_unattended && health->run->setting.trial_unit)
        pace(health, child);
}

void health_note_pauses(const struct health *health) {
    struct run *run = health->run;
    uint64_t waited = backoff_waited(&health->backoff, clock_now());
    if (waited)
        json_set_seconds(run->notes, "backed_off", json_get_seconds(run->former, "backed_off") + (int64_t)waited);
}
