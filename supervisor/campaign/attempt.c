#include "supervisor/campaign/attempt.h"

#include <string.h>

#define GRACE (3 * SECOND)

enum { TOLERATED_VOIDS = 10 };

void attempt_prepare(struct campaign *campaign) {
    campaign->progress.interval = UINT64_MAX;
    campaign->whole_programs = true;
    campaign->run.setting.trial_unit = "run";
}

static unsigned count_commands(const struct campaign *campaign) {
    unsigned count = 0;
    ARRAY_EACH (child, campaign->supervisor.children)
        count += (*child)->is_command;
    return count;
}

static void end_as(struct attempt *attempt, enum attempt_end end, const char *why) {
    if (end <= attempt->end)
        return;
    attempt->end = end;
    TEXT_SET(attempt->why, "%s", why);
}

/* Returns whether the trial has told all that is wanted of it. */
static bool take_exit_reason(struct attempt *attempt, const struct incident *incident) {
    attempt->cut_short += incident->outcome == OUTCOME_CUT_SHORT;
    if (incident->outcome == OUTCOME_CUT_SHORT && attempt->end == ATTEMPT_RAN)
        TEXT_SET(attempt->why, "%s", incident->detail);
    if (incident->outcome == OUTCOME_HARNESS_ERROR || incident->outcome == OUTCOME_INTERRUPTED)
        end_as(attempt, ATTEMPT_VOID, incident->detail);
    if (incident->outcome == OUTCOME_BAD_PROGRAM)
        end_as(attempt, ATTEMPT_REFUSED, incident->detail);
    if (incident->outcome != OUTCOME_FINDING)
        return incident->outcome == OUTCOME_BAD_PROGRAM;
    *ARRAY_PUSH(attempt->hits) =
        (struct attempt_hit){incident->process, incident->signature, incident->class, incident->after_program};
    return attempt->wanted && strcmp(signature_id(&incident->signature).text, attempt->wanted) == 0;
}

static void wait_for_workers(struct attempt *attempt, struct campaign *campaign) {
    struct supervisor *supervisor = &campaign->supervisor;
    struct incident incident;
    uint64_t stopped_at = 0;
    for (; supervisor->children.count; status_tick(attempt->status)) {
        if (!stopped_at && (campaign_is_over(campaign) || status_elapsed(attempt->status) > attempt->deadline)) {
            stopped_at = clock_now();
            end_as(attempt, ATTEMPT_STOPPED, "");
            supervisor_ask_to_stop(supervisor);
        }
        if (stopped_at && (supervisor->interruptions > 1 || clock_now() - stopped_at > GRACE))
            supervisor_abandon(supervisor);
        if (!campaign_step(campaign, &incident))
            continue;
        bool has_neighbours = campaign->options->command != NULL;
        if (has_neighbours && !incident.of_command) {
            if (count_commands(campaign) && !stopped_at && !campaign_is_over(campaign))
                attempt->start_neighbour(attempt->context, campaign, incident.process);
        } else if (take_exit_reason(attempt, &incident) || (has_neighbours && !count_commands(campaign))) {
            supervisor_ask_to_stop(supervisor);
        }
    }
    supervisor->asked_to_stop = 0;
    if (campaign->failed)
        end_as(attempt, ATTEMPT_STOPPED, "");
}

void attempt_finish(struct attempt *attempt, struct campaign *campaign) {
    const struct run *run = &campaign->run;
    uint64_t unsupported = run->totals.skipped[SKIP_UNSUPPORTED];
    uint64_t over_limit = run->totals.skipped[SKIP_LIMIT];
    size_t workers = campaign->supervisor.children.count;
    attempt->end = ATTEMPT_RAN;
    attempt->hits.count = attempt->cut_short = 0;
    wait_for_workers(attempt, campaign);
    if (attempt->cut_short == workers && attempt->end == ATTEMPT_RAN)
        attempt->end = ATTEMPT_VOID;
    attempt->skipped_unsupported = run->totals.skipped[SKIP_UNSUPPORTED] > unsupported;
    attempt->skipped_over_limit = run->totals.skipped[SKIP_LIMIT] > over_limit;
}

bool attempt_voids_prevail(uint64_t voids, uint64_t trials) {
    return voids >= TOLERATED_VOIDS && voids > trials;
}
