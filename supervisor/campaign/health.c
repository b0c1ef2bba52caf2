#include "supervisor/campaign/health.h"

#include "collector/json.h"
#include "supervisor/campaign/campaign.h"

#include <sys/param.h>

#define SHORT_LIFE (2 * SECOND) /* for a command */
#define PAUSE_TO_LOOK (8 * BACKOFF_FIRST_PAUSE)

/* So many rounds take the back-off well over a minute, which a passing trouble doesn't last. */
enum { TOLERATED_ERRORS = 10, TOLERATED_ROUNDS = 20 };

static bool is_of_gpu(const struct incident *incident) {
    return text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-");
}

static bool died_young(const struct child *child) {
    return child->is_command ? child->evidence.time - child->started < SHORT_LIFE
                             : child->evidence.journal->phase <= PHASE_STARTUP;
}

/* Twice, since a runtime that misses its GPU now and then is a finding. */
static void look_for_gpu(struct campaign *campaign) {
    struct health *health = &campaign->health;
    struct error error;
    uint64_t now = clock_now();
    if (campaign_is_over(campaign) || campaign->supervisor.interrupted || campaign->supervisor.unkillable)
        return;
    const char *reason_to_stop;
    if (target_runtime_is_gone(&campaign->supervisor, &reason_to_stop, &error)) {
        clock_sleep(SECOND);
        health->gpu_is_gone = target_runtime_is_gone(&campaign->supervisor, &reason_to_stop, &error);
    }
    health_spare_gpu(campaign, reason_to_stop);
    if (campaign->supervisor.unkillable)
        campaign_fail(campaign, &(struct error){TARGET_RUNTIME_UNKILLABLE});
    health->gpu_seen_at = now;
    if (!health->gpu_is_gone)
        return;
    error_prefix(&error, "the GPU is gone: ");
    campaign_fail(campaign, &error);
}

void health_review(struct campaign *campaign, const struct child *child, struct incident *incident) {
    if (!campaign_is_resumable(campaign) || incident->outcome != OUTCOME_FINDING || is_of_gpu(incident) ||
        incident_reason_to_stop(incident) || *incident->signature.fields[FIELD_INJECTED] ||
        !(child->is_command || died_young(child)))
        return;
    bool would_be_listed = !campaign->run.shut_to_new && !run_find(&campaign->run, &incident->signature);
    if (would_be_listed && campaign->health.gpu_seen_at < child->evidence.moment)
        look_for_gpu(campaign);
    if (campaign->health.gpu_is_gone)
        *incident = (struct incident){OUTCOME_INTERRUPTED, "the GPU was gone", .of_command = incident->of_command};
}

static void tell_of_pause(struct campaign *campaign) {
    if (!campaign->health.has_told_of_pause && !campaign_is_over(campaign))
        progress_say(&campaign->progress, "Every worker fails at once. Starts are slowed until one gets through.");
    campaign->health.has_told_of_pause = true;
}

/* A worker that did some work before its finding got through, unless the GPU failed under it. */
static void pace(struct campaign *campaign, const struct child *child, const struct incident *incident) {
    struct health *health = &campaign->health;
    enum worker_outcome outcome = incident->outcome;
    if (outcome == OUTCOME_KILLED || campaign->supervisor.asked_to_stop)
        return;
    if (outcome == OUTCOME_FINISHED ||
        !(died_young(child) || outcome == OUTCOME_HARNESS_ERROR || is_of_gpu(incident))) {
        backoff_note_success(&health->backoff, clock_now());
        return;
    }
    backoff_note_failure(&health->backoff, campaign->run.setting.workers, clock_now());
    if (health->backoff.pause < PAUSE_TO_LOOK)
        return;
    if (health->gpu_seen_at + health->backoff.pause < child->started || !health->has_told_of_pause)
        look_for_gpu(campaign);
    tell_of_pause(campaign);
}

static void stop_for_errors(struct campaign *campaign, const struct incident *incident) {
    const struct run *run = &campaign->run;
    struct health *health = &campaign->health;
    struct error error;
    if (incident->outcome != OUTCOME_HARNESS_ERROR) {
        health->errors_in_row = incident->outcome == OUTCOME_KILLED ? health->errors_in_row : 0;
        return;
    }
    uint64_t errors = run->outcomes[OUTCOME_HARNESS_ERROR];
    bool are_most = errors >= TOLERATED_ERRORS && 2 * errors > run->starts;
    bool are_lasting = ++health->errors_in_row >= (uint64_t)TOLERATED_ROUNDS * MAX(run->setting.workers, 2);
    if (!are_most && !are_lasting)
        return;
    error_format(&error, "most workers fail for a reason that is no finding: %.900s", incident->detail);
    campaign_fail(campaign, &error);
}

/* A worker that hangs on real hardware may have hung the GPU, and more load would hurt those who share it. */
void health_spare_gpu(struct campaign *campaign, const char *reason) {
    if (!reason || !backend_get(campaign->options->backend)->is_hardware || campaign->run.stopped)
        return;
    TEXT_SET(campaign->health.why_stopped, "after %s, which others may share", reason);
    campaign->run.stopped = campaign->health.why_stopped;
}

void health_note(struct campaign *campaign, const struct child *child, const struct incident *incident) {
    struct run *run = &campaign->run;
    health_spare_gpu(campaign, incident_reason_to_stop(incident));
    if (campaign->supervisor.unkillable)
        campaign_fail_to_kill(campaign, child->evidence.pid);
    stop_for_errors(campaign, incident);
    if (campaign_is_resumable(campaign) && run->setting.trial_unit)
        pace(campaign, child, incident);
}

void health_check_disk(struct campaign *campaign) {
    struct error error;
    if (campaign_is_resumable(campaign) && !run_check_disk(&campaign->run, &error))
        campaign_fail(campaign, &error);
}

void health_note_pauses(struct campaign *campaign) {
    struct run *run = &campaign->run;
    uint64_t waited = backoff_waited(&campaign->health.backoff, clock_now());
    if (waited)
        json_set_seconds(run->notes, "backed_off", json_get_seconds(run->former, "backed_off") + (int64_t)waited);
}
