#include "supervisor/campaign/stall_search.h"

#include "collector/findings/deadlock.h"
#include "collector/findings/race.h"
#include "supervisor/campaign/trial.h"

#include <string.h>
#include <sys/param.h>

#define LONGEST_SEARCH (120 * SECOND)
#define HANG_IN_RERUN SECOND /* on softgpu */

bool stall_search_includes(const struct signature_id *ids, size_t count, const struct signature *signature) {
    struct signature_id id = signature_id(signature);
    for (size_t i = 0; i < count; i++)
        if (strcmp(ids[i].text, id.text) == 0)
            return true;
    return false;
}

bool stall_search_is_known(const struct race_request *request, const struct signature *signature) {
    const struct target *target = &request->running->settings.config.target;
    return known_matches(request->known, signature, target->vendor, target->version);
}

static bool may_be_consequence(const struct stall_search *search, const struct incident *incident) {
    if (search->keeps_symptom)
        return stall_search_includes(&search->symptom, 1, &incident->signature);
    return !deadlock_is_signature(&incident->signature) && (search->counts_hangs || !incident_is_hang(incident));
}

static bool review_worker(void *context, struct child *child) {
    struct stall_search *search = context;
    const struct schedule_log *log = &child->journal_copy->schedule;
    const struct incident *incident = &child->incident;
    uint32_t surveyed = search->rerun->supervisor.settings.config.surveyed_line;
    for (uint32_t i = 0; surveyed && i < log->stall_count; i++)
        if (log->stalls[i].line == surveyed)
            *ARRAY_PUSH(search->places) = log->stalls[i].place;
    search->was_reached |= race_find_stall(child->journal_copy, search->line) != NULL;
    if (search->request->running->settings.safety->gpu_trouble && !search->is_over) {
        search->is_over = true;
        rerun_hold(search->rerun, child);
    }
    if (incident->outcome != OUTCOME_FINDING || surveyed || search->is_over)
        return search->is_over;
    if (search->is_control) {
        *ARRAY_PUSH(search->unrelated) = signature_id(&incident->signature);
        if (stall_search_includes(&search->symptom, 1, &incident->signature))
            rerun_hold(search->rerun, child);
    } else if (!stall_search_includes(search->unrelated.items, search->unrelated.count, &incident->signature) &&
               !stall_search_is_known(search->request, &incident->signature) && may_be_consequence(search, incident) &&
               race_find_stall(child->journal_copy, search->line)) {
        search->has_failed = true;
        rerun_hold(search->rerun, child);
    }
    return search->has_failed;
}

bool stall_search_run(struct stall_search *search, const struct stall_variant *variant) {
    struct trial_request request = {&search->variant, .deadline = search->deadline, .worker_ended = review_worker,
                                    .context = search};
    struct trial_result result = {0};
    struct worker_config *config = &search->rerun->supervisor.settings.config;
    search->line = stalls_print_variant(&search->program, variant, &search->variant);
    config->surveyed_line = config->surveyed_line ? search->line : 0;
    search->is_control = !variant->kept_count;
    search->was_reached = search->has_failed = false;
    for (unsigned left = search->is_unsteady ? STALL_SEARCH_TRIES : 1; left && !search->has_failed && !search->is_over;
         left--) {
        trial_run(&search->rerun->supervisor, &request, &result, &(struct error){""});
        search->is_over |= result.end >= TRIAL_END_REFUSED;
    }
    trial_result_free(&result);
    return search->has_failed;
}

struct stall_variant stall_search_with_needed(const struct stall_search *search, const struct stall_place *place,
                                              uint32_t race) {
    return (struct stall_variant){search->needed.list.items, search->needed.list.count, .place = place,
                                  search->request->running->settings.config.capabilities.build, race};
}

enum window_answer stall_search_try_place(void *context, const struct stall_place *place) {
    struct stall_search *search = context;
    struct stall_variant variant = stall_search_with_needed(search, place, 0);
    bool fails = stall_search_run(search, &variant);
    return fails ? WINDOW_FAILS : search->was_reached ? WINDOW_PASSES : WINDOW_NOT_REACHED;
}

static bool review_first_rerun(void *context, struct child *child) {
    struct stall_search *search = context;
    const struct journal *journal = child->journal_copy;
    search->line = journal->schedule.stall_count ? journal->schedule.stalls[0].line : 0;
    return review_worker(context, child);
}

bool stall_search_repeat(struct stall_search *search) {
    struct trial_request request = {&search->program, .deadline = search->deadline, .worker_ended = review_first_rerun,
                                    .context = search};
    struct trial_result result = {0};
    search->is_control = search->has_failed = false;
    for (unsigned tries = 0; tries < STALL_SEARCH_TRIES && !search->has_failed && !search->is_over; tries++) {
        trial_run(&search->rerun->supervisor, &request, &result, &(struct error){""});
        search->is_over |= result.end >= TRIAL_END_REFUSED;
        search->is_unsteady |= !search->has_failed;
    }
    trial_result_free(&result);
    return search->has_failed;
}

void stall_search_test_steadiness(struct stall_search *search) {
    enum { MORE_RUNS = 2 };
    for (unsigned run = 0; run < MORE_RUNS && !search->is_unsteady; run++)
        stall_search_repeat(search);
}

void stall_search_control(struct stall_search *search, enum stall_fate fate) {
    stall_search_run(search, &(struct stall_variant){.fate = fate});
}

bool stall_search_open(struct stall_search *search, const struct race_request *request, struct rerun *rerun) {
    struct supervisor_settings settings = request->running->settings;
    const struct backend_info *backend = backend_get(settings.config.backend);
    search->request = request;
    search->rerun = rerun;
    search->deadline = clock_now() + LONGEST_SEARCH;
    if (!backend->is_hardware && !settings.launcher.wrapper.count)
        settings.hang_after = MIN(settings.hang_after, HANG_IN_RERUN);
    settings.launcher.mixes_starts = false;
    settings.launcher.start = START_WARM;
    return rerun_open(rerun, settings);
}

void stall_search_close(struct stall_search *search) {
    text_free(&search->program);
    text_free(&search->variant);
    ARRAY_FREE(search->needed.list);
    ARRAY_FREE(search->unrelated);
    ARRAY_FREE(search->places);
}
