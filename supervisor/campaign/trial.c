#include "supervisor/campaign/trial.h"

enum { TOLERATED_VOIDS = 10 };

static void end_as(struct trial_result *result, enum trial_end end, const char *why) {
    if (end <= result->end)
        return;
    result->end = end;
    TEXT_SET(result->why, "%s", why);
}

/* A command may have several. They follow one another, and each gets the number of its copy as its `process`. */
static void add_findings(struct trial_result *result, const struct child *child) {
    struct incident_list list = {0};
    incident_judge_tests(&child->evidence, &child->incident, &list);
    *ARRAY_INSERT(list.incidents, 0) = child->incident;
    ARRAY_EACH (incident, list.incidents) {
        incident->process = child->process;
        *ARRAY_PUSH(result->findings) = *incident;
    }
    ARRAY_FREE(list.incidents);
}

static void add_worker(struct trial_result *result, const struct child *child) {
    const struct incident *incident = &child->incident;
    result->workers++;
    result->outcomes[incident->outcome]++;
    run_totals_add(&result->totals, child->evidence.journal, child->threads);
    if (incident->outcome == OUTCOME_FINDING)
        add_findings(result, child);
    else if (incident->outcome == OUTCOME_BAD_PROGRAM)
        end_as(result, TRIAL_END_REFUSED, incident->detail);
    else if (incident->outcome == OUTCOME_HARNESS_ERROR || incident->outcome == OUTCOME_INTERRUPTED ||
             incident->outcome == OUTCOME_SKIPPED)
        end_as(result, TRIAL_END_VOID, incident->detail);
    else if (incident->outcome == OUTCOME_CUT_SHORT && result->end == TRIAL_END_RAN)
        TEXT_SET(result->why, "%s", incident->detail);
}

static void take_worker(struct supervisor *supervisor, const struct trial_request *request, struct child *child,
                        struct trial_result *result) {
    bool is_enough = request->worker_ended && request->worker_ended(request->context, child);
    if (request->program || child->is_command)
        add_worker(result, child);
    if (!child->is_held)
        supervisor_release(supervisor, child);
    if (is_enough || result->end == TRIAL_END_REFUSED || (!request->program && !supervisor_count_commands(supervisor)))
        supervisor_ask_to_stop(supervisor);
}

/* At the deadline, a worker on a real GPU still gets its full --hang-after. If it were killed sooner, a hang would go
 * unseen, and more work could follow it. */
void trial_wait(struct supervisor *supervisor, const struct trial_request *request, struct trial_result *result) {
    struct safety *safety = supervisor->settings.safety;
    uint64_t kill_at = UINT64_MAX;
    while (supervisor->children.count) {
        bool is_stopped = (request->tick && request->tick(request->context)) || safety_check(safety);
        uint64_t now = clock_now();
        bool is_late = request->deadline && now > request->deadline;
        if (is_stopped || is_late) {
            end_as(result, TRIAL_END_STOPPED, "");
            supervisor_ask_to_stop(supervisor);
        }
        if (kill_at == UINT64_MAX && (is_stopped || (is_late && !safety->is_hardware)))
            kill_at = now + PATIENCE_TO_LEAVE;
        if (now > kill_at || safety->signal_count > 1)
            supervisor_abandon(supervisor);
        struct child *child = supervisor_wait(supervisor);
        if (child)
            take_worker(supervisor, request, child, result);
    }
    supervisor->asked_to_stop = 0;
    if (result->end == TRIAL_END_RAN && result->outcomes[OUTCOME_CUT_SHORT] == result->workers)
        result->end = TRIAL_END_VOID;
}

bool trial_run(struct supervisor *supervisor, const struct trial_request *request, struct trial_result *result,
               struct error *error) {
    trial_result_free(result);
    bool started = request->program ? supervisor_start(supervisor, request->program, error)
                                    : supervisor_start_command(supervisor, request->copies, error);
    if (!started) {
        result->end = TRIAL_END_STOPPED;
        supervisor_abandon(supervisor);
    }
    trial_wait(supervisor, request, result);
    return started || safety_check(supervisor->settings.safety);
}

struct side_by_side {
    const struct trial_request *request;
    struct trial_result *results;
    uint64_t first_trial;
};

static bool add_to_own_result(void *context, struct child *child) {
    const struct side_by_side *trials = context;
    if (trials->request->worker_ended)
        trials->request->worker_ended(trials->request->context, child);
    add_worker(&trials->results[child->trial->number - trials->first_trial], child);
    return false;
}

static bool tick_for_all(void *context) {
    const struct trial_request *request = ((const struct side_by_side *)context)->request;
    return request->tick && request->tick(request->context);
}

/* A refusal ends them all early, so the others then tell nothing unless they have failed. */
bool trial_run_side_by_side(struct supervisor *supervisor, const struct trial_request *request,
                            const struct text *const *programs, size_t count, struct trial_result *results,
                            struct error *error) {
    struct side_by_side trials = {request, results, supervisor->trials + 1};
    struct trial_result all = {0};
    bool started = true;
    for (size_t i = 0; i < count; i++) {
        trial_result_free(&results[i]);
        started = started && supervisor_start(supervisor, programs[i], error);
    }
    if (!started) {
        all.end = TRIAL_END_STOPPED;
        supervisor_abandon(supervisor);
    }
    trial_wait(supervisor,
               &(struct trial_request){programs[0], 0, request->deadline, add_to_own_result, tick_for_all, &trials},
               &all);
    for (struct trial_result *result = results; result < results + count; result++)
        if (all.end == TRIAL_END_STOPPED)
            result->end = TRIAL_END_STOPPED;
        else if ((all.end == TRIAL_END_REFUSED && !result->findings.count) ||
                 result->outcomes[OUTCOME_CUT_SHORT] == result->workers)
            end_as(result, TRIAL_END_VOID, "");
    trial_result_free(&all);
    return started || safety_check(supervisor->settings.safety);
}

void trial_result_free(struct trial_result *result) {
    ARRAY_FREE(result->findings);
    *result = (struct trial_result){0};
}

bool trial_voids_prevail(uint64_t voids, uint64_t trials) {
    return voids >= TOLERATED_VOIDS && voids > trials;
}
