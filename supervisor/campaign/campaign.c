#include "supervisor/campaign/campaign.h"

#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/report/report.h"
#include "collector/run/summary.h"
#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "supervisor/campaign/drawn_schedule.h"
#include "supervisor/campaign/guarded.h"
#include "supervisor/campaign/rebuild_program.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#define SUMMARY_INTERVAL (10 * SECOND)

/* For one seed, random_derive maps different numbers to different results. */
uint64_t campaign_seed(const struct campaign_options *options, uint64_t number) {
    return random_derive(options->seed, options->shard.index << 48 | number);
}

uint64_t campaign_side_seed(const struct campaign_options *options) {
    return options->seed ^ options->shard.index << 48;
}

uint64_t campaign_total_budget(const struct campaign_options *options, const struct target *target) {
    return options->vram_bytes ? options->vram_bytes : (uint64_t)(options->vram_share * (double)target->device_memory);
}

uint64_t campaign_worker_budget(const struct campaign_options *options, const struct target *target, unsigned workers) {
    uint64_t budget = campaign_total_budget(options, target) / workers;
    const struct backend_info *backend = backend_get(options->backend);
    /* On an AMD card a queue takes about a thousandth of the memory, and a worker has up to eight. */
    if (backend->is_hardware && !backend->is_cuda && !options->vram)
        budget -= MIN(target->device_memory / 128, budget / 2);
    return budget;
}

void campaign_set_workers(struct campaign *campaign, unsigned workers) {
    struct target *target = &campaign->supervisor.settings.config.target;
    target->memory_budget = campaign_worker_budget(campaign->options, target, workers);
    if (workers > campaign->run.setting.workers)
        campaign->run.setting.workers = workers;
}

void campaign_use_whole_programs(struct campaign *campaign, const char *trial_unit) {
    campaign->whole_programs = true;
    campaign->run.setting.trial_unit = trial_unit;
}

void campaign_refuse_worse_than(struct campaign *campaign, enum call_class class) {
    struct worker_config *config = &campaign->supervisor.settings.config;
    config->refuse_worse = true;
    config->worst_class = MIN(class, campaign->options->class);
}

const struct supervisor_settings *campaign_worker_settings(const struct campaign *campaign) {
    return &campaign->supervisor.settings;
}

void campaign_end_chaos(struct campaign *campaign) {
    campaign->supervisor.settings.chaos = false;
}

void campaign_hurry(struct campaign *campaign, uint64_t hang_after) {
    if (!campaign->safety.is_hardware && !campaign->options->wrap)
        campaign->supervisor.settings.hang_after = MIN(campaign->options->hang_after, hang_after);
}

void campaign_share_races(const struct campaign *campaign, struct chaos_table *table) {
    const struct chaos_table *own = campaign->supervisor.chaos;
    for (uint32_t i = table->race_count; own && i < MIN(own->race_count, CHAOS_MOST_RACES); i++) {
        table->races[i] = own->races[i];
        table->race_count = i + 1;
    }
}

void campaign_name_soft_shared(const struct campaign *campaign, char *path, size_t size) {
    text_format(path, size, "/proc/%s/fd/%d", campaign->supervisor.proc_name, campaign->supervisor.soft_shared);
}

void campaign_stop(struct campaign *campaign, const char *reason) {
    if (!campaign_is_over(campaign))
        campaign->run.stopped = reason;
}

void campaign_fail(struct campaign *campaign, const struct error *error) {
    if (campaign_has_failed(campaign))
        return;
    campaign->failure = *error;
    campaign->run.stopped = campaign->failure.message;
}

static void stop_for_gpu_trouble(struct campaign *campaign, const char *detail) {
    const char *trouble = campaign->safety.gpu_trouble;
    if (!trouble || campaign_is_over(campaign))
        return;
    if (detail)
        TEXT_SET(campaign->why_stopped, "after %s, which others may share (%.380s)", trouble, detail);
    else
        TEXT_SET(campaign->why_stopped, "after %s, which others may share", trouble);
    campaign_stop(campaign, campaign->why_stopped);
}

/* Ends the run if its safety or its health says so. */
static void apply_stops(struct campaign *campaign) {
    struct safety *safety = &campaign->safety;
    safety_check(safety);
    if (*safety->unkillable) {
        struct error error;
        error_format(&error, "%s", safety->unkillable);
        campaign_fail(campaign, &error);
    }
    if (*campaign->health.failure.message)
        campaign_fail(campaign, &campaign->health.failure);
    stop_for_gpu_trouble(campaign, NULL);
    static const char *const signal_names[] = {[SIGHUP] = "SIGHUP", [SIGINT] = "SIGINT", [SIGTERM] = "SIGTERM"};
    if (safety->signal)
        campaign_stop(campaign, signal_names[safety->signal]);
}

void campaign_fail_to_kill(struct campaign *campaign, pid_t pid) {
    safety_note_unkillable(&campaign->safety, pid);
    apply_stops(campaign);
}

void campaign_note_gpu_trouble(struct campaign *campaign, const char *trouble, const char *detail) {
    safety_note_gpu_trouble(&campaign->safety, trouble);
    stop_for_gpu_trouble(campaign, detail);
}

void campaign_share_stops(struct campaign *campaign, const struct campaign *other) {
    safety_copy_stops(&campaign->safety, &other->safety);
    apply_stops(campaign);
}

bool campaign_check_prefix(const struct campaign *campaign, const char *prefix, struct error *error) {
    json_t *summary = summary_of_run(&campaign->run);
    json_t *finding;
    bool is_clear = !prefix || folder_find_by_prefix(summary, prefix, &finding, error);
    json_decref(summary);
    return is_clear;
}

bool campaign_is_over(const struct campaign *campaign) {
    return campaign->run.stopped != NULL;
}

bool campaign_has_failed(const struct campaign *campaign) {
    return *campaign->failure.message;
}

bool campaign_was_interrupted(const struct campaign *campaign) {
    return campaign->safety.signal && !campaign->safety.gpu_trouble && !campaign_has_failed(campaign);
}

bool campaign_is_resumable(const struct campaign *campaign) {
    return campaign->options->setup != NULL;
}

bool campaign_has_time(const struct campaign *campaign) {
    return campaign->run.ended - campaign->run.began - campaign->run.resumed_after < campaign->options->time;
}

static void write_summary(struct campaign *campaign) {
    struct error error;
    campaign->summary_written = campaign->run.ended;
    health_note_pauses(&campaign->health);
    if (!run_write_summary(&campaign->run, true, &error))
        campaign_fail(campaign, &error);
    run_write_coverage(&campaign->run, &error); /* campaign_finish tries again, and tells of a failure */
}

void campaign_announce(struct campaign *campaign, const char *verb, const char *flags) {
    const struct campaign_options *options = campaign->options;
    struct text line = {0};
    json_t *summary = summary_of_run(&campaign->run);
    text_print(&line, "%s ", verb);
    report_print_runtime(summary, &line);
    json_decref(summary);
    text_print(&line, "\n  %s --time %s --seed %" PRIu64, flags, units_exact_duration(options->time).text,
               options->seed);
    if (options->shard.count)
        text_print(&line, " --shard %" PRIu64 "/%" PRIu64, options->shard.index, options->shard.count);
    if (options->device)
        text_print(&line, " --device %s", options->device);
    if (campaign->run.former)
        text_print(&line, "\n  resumed after %s, with %s so far", units_duration(campaign->run.resumed_after).text,
                   facts_amount(campaign->run.findings.count, "finding").text);
    write_summary(campaign); /* before any seed is used */
    progress_say(&campaign->progress, text_string(&line));
    text_free(&line);
    campaign->announces = true;
    apply_stops(campaign);
}

void campaign_hide_progress(struct campaign *campaign) {
    campaign->progress.interval = UINT64_MAX;
}

void campaign_show_fuzzing(struct campaign *campaign, uint64_t programs, uint64_t blocks) {
    /* What a resumed campaign had run before is in no rate. */
    if (!campaign->fuzzed.is_on)
        campaign->progress.programs_shown = programs;
    campaign->fuzzed = (struct progress_fuzzing){.is_on = true, .programs = programs, .blocks = blocks};
}

/* Brings the run's clock, its counts of starts and its reason to stop up to date. */
static void catch_up(struct campaign *campaign) {
    struct run *run = &campaign->run;
    run->ended = clock_now();
    run->starts = campaign->supervisor.starts;
    if (campaign->supervisor.trials > run->trials)
        series_add(&run->trials_over_time, run->ended - run->began, campaign->supervisor.trials - run->trials);
    run->trials = campaign->supervisor.trials;
    apply_stops(campaign);
}

void campaign_start(struct campaign *campaign, const struct text *program) {
    struct error error;
    if (!campaign_is_over(campaign) && !supervisor_start(&campaign->supervisor, program, &error) &&
        !safety_check(&campaign->safety))
        campaign_fail(campaign, &error);
    catch_up(campaign);
}

void campaign_start_command(struct campaign *campaign) {
    struct error error;
    if (!campaign_is_over(campaign) && !supervisor_start_command(&campaign->supervisor, 1, &error) &&
        !safety_check(&campaign->safety))
        campaign_fail(campaign, &error);
    catch_up(campaign);
}

bool campaign_wants_neighbours(const struct campaign *campaign) {
    return supervisor_count_commands(&campaign->supervisor) && !campaign->supervisor.asked_to_stop;
}

struct failed_child {
    const struct campaign *campaign;
    const struct child *child;
    bool is_whole; /* its trial's text is the finding's program as it is */
};

static void write_program(const void *context, struct text *text) {
    const struct failed_child *failed = context;
    const struct child *child = failed->child;
    if (failed->is_whole && !child->is_command)
        text_add(text, text_string(&child->trial->text), child->trial->text.length);
    else
        rebuild_program_write(&failed->campaign->supervisor, child, text);
}

/* A generated program is worth what it did before memory ran out. A given one may not have reached its point. */
static bool taints_trial(const struct campaign *campaign, const struct child *child, enum worker_outcome outcome) {
    if (outcome == OUTCOME_CUT_SHORT)
        return campaign->whole_programs || child->evidence.journal->phase <= PHASE_STARTUP;
    return outcome != OUTCOME_FINISHED && outcome != OUTCOME_KILLED;
}

static void count_trial(struct campaign *campaign, const struct child *child, enum worker_outcome outcome) {
    struct run_trials *trials = child->is_command ? &campaign->run.of_command : &campaign->run.of_programs;
    struct trial *trial = child->trial;
    struct run_totals totals = {0};
    run_totals_add(&totals, child->evidence.journal, child->threads);
    trials->counted += outcome == OUTCOME_FINDING && !trial->has_finding;
    trial->has_finding |= outcome == OUTCOME_FINDING;
    trial->has_called |= child->is_command || totals.calls;
    trial->is_tainted |= taints_trial(campaign, child, outcome);
    /* Such a run counts in a rate, as it would if it had failed, but rules nothing out. */
    trial->is_partial |= campaign->whole_programs && (totals.skipped[SKIP_UNSUPPORTED] || totals.skipped[SKIP_LIMIT]);
    if (trial->workers > 1 || trial->is_tainted || !trial->has_called)
        return;
    trials->counted++;
    trials->clean += !trial->is_partial;
}

static void announce_finding(struct campaign *campaign, const struct finding *finding) {
    struct text headline = {0};
    json_t *json = summary_of_finding(&campaign->run, finding);
    report_print_headline(json, &headline);
    json_decref(json);
    run_sync_finding(&campaign->run, finding);
    progress_say(&campaign->progress, text_string(&headline));
    text_free(&headline);
}

void campaign_record_outside(struct campaign *campaign, const struct outside_hit *hit) {
    struct error error;
    const struct finding *first_hit;
    if (!outside_hit_record(hit, &campaign->run, &first_hit, &error))
        campaign_fail(campaign, &error);
    if (first_hit && !first_hit->known)
        announce_finding(campaign, first_hit);
}

static void look_under_guard(struct campaign *campaign, struct child *child, const struct failed_child *failed,
                             struct rerun *guarded) {
    enum { MOST_FRUITLESS_SEARCHES = 3 };
    const struct worker_config *config = &campaign->supervisor.settings.config;
    if (config->heap == HEAP_GUARD || !backend_get(config->backend)->has_heap_guard ||
        campaign->fruitless_searches == MOST_FRUITLESS_SEARCHES || campaign_is_over(campaign) ||
        incident_reason_to_stop(&child->incident))
        return;
    struct text program = {0};
    write_program(failed, &program);
    guarded_run(guarded, &campaign->supervisor, child, &program);
    text_free(&program);
    campaign->fruitless_searches = guarded->child ? 0 : campaign->fruitless_searches + 1;
}

static struct race_request race_request_of(struct campaign *campaign) {
    return (struct race_request){&campaign->races, &campaign->supervisor, campaign->options->known,
                                 campaign_is_resumable(campaign)};
}

void campaign_steer_around_races(struct campaign *campaign) {
    struct race_request request = race_request_of(campaign);
    const struct run_setting *setting = &campaign->run.setting;
    ARRAY_EACH (entry, campaign->options->known->entries)
        if (known_entry_applies(entry, setting->vendor, setting->version))
            race_search_note(&request, &entry->pattern);
    ARRAY_EACH (finding, campaign->run.findings)
        race_search_note(&request, &finding->example.signature);
}

/* If a rerun shows more, the child's incident and the evidence in `failed` become those of that run. */
static void look_closer(struct campaign *campaign, struct child *child, struct failed_child *failed,
                        struct rerun *rerun) {
    struct race_request request = race_request_of(campaign);
    if (child->incident.outcome == OUTCOME_FINDING || child->incident.outcome == OUTCOME_HARNESS_ERROR)
        drawn_schedule_write(child);
    if (child->incident.crashed_in_ours)
        look_under_guard(campaign, child, failed, rerun);
    else if (!campaign_is_over(campaign))
        race_search_judge(&request, child, rerun);
    if (rerun->child)
        *failed = (struct failed_child){.campaign = campaign, .child = rerun->child, .is_whole = true};
}

static void record(struct campaign *campaign, struct child *child) {
    const struct incident *incident = &child->incident;
    struct error error;
    struct failed_child failed = {.campaign = campaign, .child = child, .is_whole = campaign->whole_programs};
    const struct finding *first_hit;
    struct rerun rerun = {0};
    catch_up(campaign);
    look_closer(campaign, child, &failed, &rerun);
    unsigned prefix_count = failed.is_whole ? 0 : rebuild_program_prefix_count(&campaign->supervisor, child);
    health_review(&campaign->health, child);
    apply_stops(campaign);
    count_trial(campaign, child, incident->outcome);
    if (child->is_command)
        user_command_note(&campaign->user_command, child,
                          campaign_is_resumable(campaign) ? campaign->options->hang_after : UINT64_MAX);
    /* Known lists go by the release. A command may load any, but its neighbours always have the probed one. */
    int release = campaign->run.setting.version;
    if (!child->is_command)
        campaign->run.setting.version = campaign->target_runtime.config.target.version;
    if (!run_record(&campaign->run, &failed.child->evidence, incident, child->trial->number,
                    (struct program_source){write_program, &failed, prefix_count}, &first_hit, &error))
        campaign_fail(campaign, &error);
    campaign->run.setting.version = release;
    rerun_close(&rerun);
    if (first_hit && !first_hit->known && campaign->announces)
        announce_finding(campaign, first_hit);
    health_note(&campaign->health, child);
    apply_stops(campaign);
}

static void show_progress(struct campaign *campaign) {
    const struct run *run = &campaign->run;
    struct run_totals totals = run->totals;
    struct progress_figures figures = {run->ended - run->began,
                                       run->resumed_after / SECOND * SECOND + campaign->options->time, run->starts,
                                       .fuzzed = campaign->fuzzed};
    ARRAY_EACH (child, campaign->supervisor.children) {
        run_totals_add(&totals, (*child)->journal, (*child)->threads);
        figures.device_bytes += (*child)->journal->device_bytes;
    }
    figures.calls = totals.calls;
    figures.new_findings = run_new_findings(run);
    figures.known_findings = run->findings.count - figures.new_findings;
    progress_show(&campaign->progress, &figures);
}

/* More often at first, so that a run that is killed early is not far ahead of its summary. */
static bool summary_is_due(const struct campaign *campaign) {
    uint64_t since = campaign->run.ended - campaign->summary_written;
    return since > SUMMARY_INTERVAL || (since > SECOND / 2 && since > (campaign->run.ended - campaign->run.began) / 4);
}

static void tick(struct campaign *campaign) {
    struct run *run = &campaign->run;
    struct error error;
    catch_up(campaign);
    if (progress_is_due(&campaign->progress, run->ended - run->began))
        show_progress(campaign);
    if (!summary_is_due(campaign))
        return;
    if (campaign_is_resumable(campaign) && !run_check_disk(run, &error))
        campaign_fail(campaign, &error);
    write_summary(campaign);
}

bool campaign_step(struct campaign *campaign, struct incident *incident) {
    struct child *child = supervisor_wait(&campaign->supervisor);
    if (child) {
        record(campaign, child);
        *incident = child->incident;
        supervisor_release(&campaign->supervisor, child);
    }
    tick(campaign);
    return child != NULL;
}

/* The campaign's own hooks come first, and then the caller's. */
struct recorded_trial {
    struct campaign *campaign;
    const struct trial_request *request;
};

static bool record_worker(void *context, struct child *child) {
    const struct recorded_trial *trial = context;
    record(trial->campaign, child);
    return trial->request->worker_ended && trial->request->worker_ended(trial->request->context, child);
}

static bool tick_in_trial(void *context) {
    const struct recorded_trial *trial = context;
    tick(trial->campaign);
    return (trial->request->tick && trial->request->tick(trial->request->context)) || campaign_is_over(trial->campaign);
}

static struct trial_request with_recording(struct recorded_trial *trial) {
    struct trial_request request = *trial->request;
    request.worker_ended = record_worker;
    request.tick = tick_in_trial;
    request.context = trial;
    return request;
}

void campaign_run_trial(struct campaign *campaign, const struct trial_request *request, struct trial_result *result) {
    struct recorded_trial trial = {campaign, request};
    struct trial_request recorded = with_recording(&trial);
    struct error error;
    if (campaign_is_over(campaign)) {
        trial_result_free(result);
        result->end = TRIAL_END_STOPPED;
        return;
    }
    struct race_request races = race_request_of(campaign);
    struct text peeled = {0}, remark = {0};
    if (recorded.program)
        recorded.program = race_search_adapt(&races, recorded.program, &remark);
    if (remark.length)
        progress_say(&campaign->progress, remark.bytes);
    text_free(&remark);
    if (recorded.program && campaign->supervisor.settings.chaos)
        recorded.program = drawn_schedule_prepare(recorded.program, &peeled);
    if (!trial_run(&campaign->supervisor, &recorded, result, &error))
        campaign_fail(campaign, &error);
    text_free(&peeled);
    tick(campaign);
    if (campaign_has_failed(campaign))
        result->end = TRIAL_END_STOPPED;
}

void campaign_run_side_by_side(struct campaign *campaign, const struct trial_request *request,
                               const struct text *const *programs, size_t count, struct trial_result *results) {
    struct recorded_trial trial = {campaign, request};
    struct trial_request recorded = with_recording(&trial);
    struct error error;
    bool was_over = campaign_is_over(campaign);
    if (!was_over && !trial_run_side_by_side(&campaign->supervisor, &recorded, programs, count, results, &error))
        campaign_fail(campaign, &error);
    tick(campaign);
    for (size_t i = 0; i < count && (was_over || campaign_has_failed(campaign)); i++)
        results[i].end = TRIAL_END_STOPPED;
}

struct winding_down {
    struct campaign *campaign;
    bool has_explained;
};

static bool explain_wait(void *context) {
    struct winding_down *winding = context;
    struct campaign *campaign = winding->campaign;
    if (!winding->has_explained && !campaign_is_over(campaign) &&
        clock_now() - campaign->supervisor.asked_to_stop > PATIENCE_TO_LEAVE) {
        progress_say(&campaign->progress, "Time is up. Waiting for the last calls to return, or to count as hangs.");
        winding->has_explained = true;
    }
    return false;
}

/* When the time is up, a worker that is stuck in a call still gets its full --hang-after, or a late hang would be
 * missed. */
static void wind_down(struct campaign *campaign) {
    if (!campaign->supervisor.children.count)
        return;
    struct winding_down winding = {.campaign = campaign};
    struct recorded_trial trial = {campaign, &(struct trial_request){.tick = explain_wait, .context = &winding}};
    struct trial_request recorded = with_recording(&trial);
    struct trial_result result = {0};
    supervisor_ask_to_stop(&campaign->supervisor);
    trial_wait(&campaign->supervisor, &recorded, &result);
    trial_result_free(&result);
    catch_up(campaign);
}

static const char *why_broken_off(const struct run *run) {
    if (*run->first_details[OUTCOME_INTERRUPTED])
        return run->first_details[OUTCOME_INTERRUPTED];
    return run->stopped ? run->stopped : "give it more --time";
}

static void explain_untested(const struct campaign *campaign, struct error *error) {
    const struct run *run = &campaign->run;
    bool none_ended = !campaign->fuzzed.programs && !run->outcomes[OUTCOME_FINISHED] && !run->outcomes[OUTCOME_FINDING];
    if (campaign_has_failed(campaign))
        *error = campaign->failure;
    else if (run->outcomes[OUTCOME_HARNESS_ERROR])
        error_format(error, "could not test everything: %.900s", run->first_details[OUTCOME_HARNESS_ERROR]);
    else if (run->outcomes[OUTCOME_SKIPPED] && !run->of_command.counted)
        error_format(error, INCIDENT_SKIPPED ", so nothing was tested");
    else if (campaign->options->command && !run->of_command.counted)
        error_format(error, "the command never ran to its end: %.900s", why_broken_off(run));
    else if (none_ended && run->outcomes[OUTCOME_CUT_SHORT])
        error_format(error, "no program ran to its end: %.900s", run->first_details[OUTCOME_CUT_SHORT]);
    else if (none_ended && *run->first_details[OUTCOME_INTERRUPTED])
        error_format(error, "no program ran to its end: %.900s", run->first_details[OUTCOME_INTERRUPTED]);
    else if (!run->totals.calls && !campaign->options->command)
        error_format(error, "no call was made, so nothing was tested");
}

enum exit_status campaign_status(const json_t *summary, struct error *error) {
    struct text reason = {0};
    enum verdict verdict = facts_judge(summary, &reason);
    if (verdict == VERDICT_ERROR && !*error->message)
        error_format(error, "%.900s", text_string(&reason));
    text_free(&reason);
    if (verdict == VERDICT_FAILURE)
        return EXIT_NEW_FINDING;
    return verdict == VERDICT_PASS ? EXIT_NOTHING_NEW : EXIT_COULD_NOT_TEST;
}

enum exit_status campaign_finish(struct campaign *campaign, struct error *error) {
    wind_down(campaign);
    progress_clear(&campaign->progress);
    kernel_watch_close(&campaign->safety.kernel_watch);
    health_note_pauses(&campaign->health);
    campaign->summary = run_conclude(&campaign->run);
    *error->message = '\0';
    explain_untested(campaign, error);
    struct text undone = {0};
    facts_print_undone(campaign->summary, &undone);
    if (!*error->message)
        error_format(error, "%.900s", text_string(&undone));
    text_free(&undone);
    json_set_text(campaign->summary, "could_not_test", error->message);
    bool written = folder_write_summary(campaign->run.folder.path, campaign->summary, error);
    struct error problem;
    if (written && !run_write_coverage(&campaign->run, &problem))
        progress_say(&campaign->progress, problem.message);
    enum exit_status status = campaign_status(campaign->summary, error);
    if (!written && status == EXIT_NEW_FINDING)
        progress_say(&campaign->progress, error->message);
    return written || status ? status : EXIT_COULD_NOT_TEST;
}
