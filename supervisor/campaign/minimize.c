#include "supervisor/campaign/minimize.h"

#include "collector/findings/race.h"
#include "collector/findings/rate.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/triage/recognise.h"
#include "lib/base/file.h"
#include "repro/search/minimizer.h"
#include "supervisor/campaign/neighbour_programs.h"
#include "supervisor/campaign/trial_status.h"

#include <string.h>
#include <sys/param.h>

/* Shares of the time: the most for the rate before, and what is kept for the rate after. */
#define TIME_BEFORE 0.25
#define TIME_AFTER 0.15

#define LEAST_HANG_AFTER (2 * SECOND) /* for a candidate, where the finding is no hang */

enum { HITS_FOR_A_RATE = 10, TRIALS_AFTER = 20 };

/* A finding of the input's. */
struct seen {
    struct signature signature;
    struct signature_id id;
    enum call_class class; /* the mildest */
    uint64_t hits, last_trial;
    bool known, is_asked_for, has_hung;
    struct title title;
};

struct job {
    const struct minimize_request *request;
    struct campaign_options options;
    struct campaign campaign;
    struct status status;
    struct trial_result last;
    uint64_t deadline;  /* on the monotonic clock */
    const char *wanted; /* the id after whose hit the other workers leave early, or null */
    ARRAY(struct seen) seen;
    const struct seen *target;
    struct tally before, after;
    uint64_t voids;
    uint64_t slowest_run; /* of the input's that had no hang */
    uint64_t partial;     /* runs of the input with calls skipped over a limit, which rule nothing out */
    struct minimizer minimizer;
    bool finished;
};

static void print_size(struct program_size size, struct text *text) {
    status_print_count(size.processes, "process", text);
    text_print(text, ", ");
    status_print_count(size.threads, "thread", text);
    text_print(text, ", ");
    status_print_count(size.calls, "call", text);
}

/* The one that was asked for; or else the commonest, and a new one before a known one. Null if there is none yet. */
static const struct seen *choose_target(const struct job *job) {
    const struct seen *choice = NULL;
    ARRAY_EACH (seen, job->seen) {
        if (job->request->finding && !seen->is_asked_for)
            continue;
        if (!choice || (seen->known == choice->known ? seen->hits > choice->hits : choice->known))
            choice = seen;
    }
    return choice;
}

static void describe_progress(const void *context, struct text *line) {
    const struct job *job = context;
    if (!job->target) {
        text_print(line, "the input failed in %s of %s runs", units_count(job->before.hits).text,
                   units_count(job->before.trials).text);
        return;
    }
    print_size(edit_measure(&minimizer_best(&job->minimizer)->program), line);
    text_print(line, "  about %.2g%%  %s runs  %s", 100 * job->minimizer.rate > 99 ? 99 : 100 * job->minimizer.rate,
               units_count(job->before.trials + job->minimizer.trials).text, job->minimizer.doing);
}

static bool may_go_on(const struct job *job) {
    return !campaign_is_over(&job->campaign) && clock_now() < job->deadline;
}

static void set_deadline(struct job *job, double share) {
    job->deadline = job->status.began + (uint64_t)(share * (double)job->options.time);
}

static bool has_wanted_finding(void *context, struct child *child) {
    const struct job *job = context;
    return job->wanted && child->incident.outcome == OUTCOME_FINDING &&
           text_starts_with(signature_id(&child->incident.signature).text, job->wanted);
}

static bool show_progress(void *context) {
    status_tick(&((struct job *)context)->status);
    return false;
}

/* The worker refuses a call that is worse than `class` before it makes it. */
static void run_program(struct job *job, const struct text *text, const struct program *program,
                        enum call_class class) {
    struct trial_request request = {.program = text,
                                    .deadline = job->deadline,
                                    .worker_ended = has_wanted_finding,
                                    .tick = show_progress,
                                    .context = job};
    campaign_refuse_worse_than(&job->campaign, class);
    campaign_set_workers(&job->campaign, program_process_count(program));
    campaign_run_trial(&job->campaign, &request, &job->last);
    job->voids += job->last.end == TRIAL_END_VOID;
}

static void note_hit(struct job *job, const struct incident *hit) {
    struct signature_id id = signature_id(&hit->signature);
    struct seen *seen = NULL;
    ARRAY_EACH (each, job->seen)
        seen = strcmp(each->id.text, id.text) == 0 ? each : seen;
    if (!seen) {
        seen = ARRAY_PUSH(job->seen);
        *seen =
            (struct seen){hit->signature, id, hit->class, .known = run_is_known(&job->campaign.run, &hit->signature)};
        seen->title = title_of(&hit->signature, hit->detail, job->campaign.run.setting.vendor);
    }
    seen->is_asked_for |= (job->request->finding && text_starts_with(id.text, job->request->finding)) ||
                          recognise_hit(job->request->logged, &hit->signature, hit->op);
    seen->has_hung |= incident_is_hang(hit);
    seen->class = hit->class < seen->class ? hit->class : seen->class;
    seen->hits += seen->last_trial != job->before.trials;
    seen->last_trial = job->before.trials;
}

static bool has_measured_enough(const struct job *job) {
    uint64_t most = job->request->most_clean_runs;
    if (job->before.trials && (double)status_elapsed(&job->status) > TIME_BEFORE * (double)job->options.time)
        return true;
    return job->before.hits ? job->before.hits >= HITS_FOR_A_RATE : most && job->before.trials >= most;
}

static void measure_input(struct job *job) {
    set_deadline(job, 1);
    job->wanted = job->request->finding;
    while (may_go_on(job) && !has_measured_enough(job) && !trial_voids_prevail(job->voids, job->before.trials)) {
        uint64_t began = clock_now();
        run_program(job, job->request->text, job->request->program, CLASS_UNDEFINED);
        uint64_t taken = clock_now() - began;
        job->slowest_run = MAX(job->slowest_run, taken < job->options.hang_after ? taken : 0);
        if (job->last.end == TRIAL_END_REFUSED)
            return;
        if (job->last.end != TRIAL_END_RAN)
            continue;
        job->before.trials++;
        job->partial += job->last.totals.skipped[SKIP_LIMIT] > 0;
        ARRAY_EACH (hit, job->last.findings)
            note_hit(job, hit);
        job->before.hits = choose_target(job) ? choose_target(job)->hits : 0;
    }
}

static enum exit_status explain_no_failure(const struct job *job, struct error *error) {
    const struct minimize_request *request = job->request;
    uint64_t whole = job->before.trials - job->partial;
    struct text others = {0};
    ARRAY_EACH (seen, job->seen)
        text_print(&others, "%s%s (%s)", others.length ? ", " : " It did give ", seen->id.text,
                   units_count(seen->hits).text);
    if (others.length && request->logged)
        text_print(&others, ", of another kind or in another call. --finding keeps that one");
    error_format(error,
                 "%.400s did not fail%s%s in %s run%s, so its rate is under %s, and nothing was written.%.300s%s "
                 "Check the options, such as --runtime and --inject, or give more --time",
                 request->input, request->finding ? " with " : "", request->finding ? request->finding : "",
                 units_count(whole).text, whole == 1 ? "" : "s", status_percent(rate_interval(0, whole).high).text,
                 text_string(&others), others.length ? "." : "");
    text_free(&others);
    return EXIT_BAD_INPUT;
}

/* Whether the input is fit to be minimised. */
static enum exit_status judge_input(const struct job *job, struct error *error) {
    const struct campaign *campaign = &job->campaign;
    if (job->last.end == TRIAL_END_REFUSED) {
        replay_explain_refusal(campaign, job->request->input, job->last.why, error);
        return EXIT_BAD_INPUT;
    }
    if (campaign_is_over(campaign) && !(campaign_was_interrupted(&job->campaign) && job->before.hits))
        error_format(error, "nothing was written. Stopped: %.900s", campaign->run.stopped);
    else if (job->before.hits)
        return EXIT_NOTHING_NEW;
    else if (job->voids > job->before.trials)
        error_format(error, "most runs failed to set up: %.900s", job->last.why);
    else if (!job->before.trials)
        error_format(error, "no run of the program ended in time: give more --time");
    else if (job->last.totals.skipped[SKIP_UNSUPPORTED])
        error_format(error, "the program needs what %s lacks: choose another --runtime",
                     campaign->target_runtime.version);
    else if (2 * job->partial > job->before.trials)
        error_format(error, "the program did not fail, but most runs had " TRIAL_OVER_LIMIT
                            ", so they rule nothing out: raise --vram");
    else
        return explain_no_failure(job, error);
    return EXIT_COULD_NOT_TEST;
}

/* Only a real run shows a race on one object, so the input's may be of a worse class than its dry run. */
static enum call_class class_to_allow(const struct job *job, const struct candidate *candidate) {
    const struct grades *input = &job->minimizer.history.items[0].grades;
    if (input->stuck)
        return job->target->class > input->worst ? job->target->class : input->worst;
    return job->target->class > input->worst ? job->target->class : candidate->grades.worst;
}

static enum trial_outcome outcome_of(const struct job *job, const struct trial_result *result) {
    static const enum trial_outcome outcomes[] = {
        [TRIAL_END_VOID] = TRIAL_VOID, [TRIAL_END_REFUSED] = TRIAL_REFUSED, [TRIAL_END_STOPPED] = TRIAL_STOP};
    if (result->end != TRIAL_END_RAN)
        return outcomes[result->end];
    ARRAY_EACH (hit, result->findings)
        if (strcmp(signature_id(&hit->signature).text, job->target->id.text) == 0)
            return TRIAL_HIT;
    return TRIAL_MISS;
}

static void run_side_by_side(struct job *job, const struct candidate *const *candidates, unsigned count,
                             enum trial_outcome *outcomes) {
    struct trial_request request = {.deadline = job->deadline, .tick = show_progress, .context = job};
    struct trial_result *results = memory_new(count, sizeof *results);
    const struct text *programs[MINIMIZER_MOST_JOBS];
    enum call_class class = CLASS_VALID;
    unsigned workers = 0;
    for (unsigned i = 0; i < count; i++) {
        programs[i] = &candidates[i]->text;
        class = MAX(class, class_to_allow(job, candidates[i]));
        workers += program_process_count(&candidates[i]->program);
    }
    campaign_refuse_worse_than(&job->campaign, class);
    campaign_set_workers(&job->campaign, workers);
    campaign_run_side_by_side(&job->campaign, &request, programs, count, results);
    for (unsigned i = 0; i < count; i++) {
        outcomes[i] = outcome_of(job, &results[i]);
        job->voids += outcomes[i] == TRIAL_VOID;
        trial_result_free(&results[i]);
    }
    free(results);
}

static void run_candidates(void *context, const struct candidate *const *candidates, unsigned count,
                           enum trial_outcome *outcomes) {
    struct job *job = context;
    if (!may_go_on(job)) {
        for (unsigned i = 0; i < count; i++)
            outcomes[i] = TRIAL_STOP;
    } else if (count > 1) {
        run_side_by_side(job, candidates, count, outcomes);
    } else {
        run_program(job, &(*candidates)->text, &(*candidates)->program, class_to_allow(job, *candidates));
        *outcomes = outcome_of(job, &job->last);
    }
}

static void print_finding(const struct job *job, struct text *text) {
    text_print(text, "%s %s", job->target->id.text, job->target->title.text);
}

/* replay_flags_read_header reads these. A flag may hold a newline, and must not break out of its comment. */
static void print_comments(const struct job *job, struct text *text) {
    const struct seen *target = job->target;
    text_print(text, "# %s\n# %s %s: ", target->title.text, target->id.text, target->signature.fields[FIELD_KIND]);
    signature_print(&target->signature, text);
    text_print(text, "\n# On %s", job->campaign.target_runtime.version);
    if (job->after.trials) {
        text_print(text, ", in ");
        status_print_rate(job->after, "run", text);
    }
    text_print(text, ", with:\n# ");
    for (const char *at = job->campaign.run.setting.replay_flags; *at; at++)
        text_add(text, *at >= ' ' && *at <= '~' ? at : "?", 1);
    text_print(text, "\n");
}

static void write_output(void *context, const struct candidate *best) {
    struct job *job = context;
    struct text text = {0};
    struct error error;
    program_print_header(&text);
    print_comments(job, &text);
    for (unsigned process = 0; process < MAX_PROCESSES; process++)
        if (program_thread_count(&best->program, process))
            program_print_process(&best->program, process, &text);
    if (!file_write(job->request->output, text.bytes, text.length, &error))
        campaign_fail(&job->campaign, &error);
    text_free(&text);
}

static void announce_target(struct job *job) {
    struct text line = {0};
    print_finding(job, &line);
    text_print(&line, "\n  in ");
    status_print_rate(job->before, "run", &line);
    if (job->request->logged)
        text_print(&line, "\n  It is taken for the %s's %s, by its kind and its call.",
                   json_get_flag(job->request->logged, "in_command") ? "command" : "log", job->request->finding);
    status_say(&job->status, "Keeping %s", text_string(&line));
    text_free(&line);
}

static void shrink(struct job *job) {
    struct target target = campaign_worker_settings(&job->campaign)->config.target;
    target.memory_budget = campaign_total_budget(&job->options, &target);
    minimizer_init(&job->minimizer, (struct minimizer_host){job, run_candidates, write_output, job->request->jobs},
                   &target, job->request->text, job->before);
    job->target = choose_target(job);
    job->wanted = job->target->id.text;
    if (!job->target->has_hung)
        campaign_hurry(&job->campaign, MAX(LEAST_HANG_AFTER, 3 * job->slowest_run));
    announce_target(job);
    write_output(job, minimizer_best(&job->minimizer));
    set_deadline(job, 1 - TIME_AFTER);
    job->finished = minimizer_run(&job->minimizer);
    set_deadline(job, 1);
    job->after = minimizer_measure(&job->minimizer, (struct tally){HITS_FOR_A_RATE, TRIALS_AFTER});
    write_output(job, minimizer_best(&job->minimizer));
}

static const char *why_stopped(const struct job *job) {
    if (job->campaign.run.stopped)
        return job->campaign.run.stopped;
    return job->finished ? NULL : "the time was up";
}

static json_t *measurement_json(const struct program *program, struct tally tally) {
    struct program_size size = edit_measure(program);
    json_t *measurement = json_pack("{sisisisisi}", "processes", size.processes, "threads", size.threads, "calls",
                                    size.calls, "most_threads", size.most_threads, "most_calls", size.most_calls);
    if (tally.trials)
        json_object_set_new(measurement, "rate", rate_json(tally.hits, tally.trials, "run"));
    return measurement;
}

static void print_json(const struct job *job, struct text *text) {
    const struct candidate *best = minimizer_best(&job->minimizer);
    json_t *result = json_pack("{siss}", "format", 1, "command", "minimize");
    json_set_text(result, "backend", job->campaign.run.setting.backend);
    json_set_text(json_need_object(result, "runtime"), "path", job->campaign.run.setting.runtime_path);
    json_set_text(json_need_object(result, "runtime"), "version", job->campaign.target_runtime.version);
    json_set_text(result, "replay_flags", job->campaign.run.setting.replay_flags);
    json_set_count(result, "seed", job->options.seed);
    json_t *finding = json_need_object(result, "finding");
    json_set_signature(finding, &job->target->signature);
    json_set_text(finding, "title", job->target->title.text);
    title_add_to_finding(finding, job->campaign.run.setting.vendor);
    json_set_text(result, "class", call_class_name(class_to_allow(job, best)));
    json_set_text(result, "output", job->request->output);
    json_object_set_new(result, "before", measurement_json(job->request->program, job->before));
    json_object_set_new(result, "after", measurement_json(&best->program, job->after));
    json_set_flag(result, "finished", job->finished);
    json_set_text(result, "stopped", why_stopped(job));
    json_set_seconds(result, "seconds", (int64_t)status_elapsed(&job->status));
    json_set_count(result, "trials", job->before.trials + job->minimizer.trials);
    json_set_count(result, "void_trials", job->voids);
    json_print(result, text);
    json_decref(result);
}

static void print_measurement(const char *name, const struct program *program, struct tally tally, struct text *text) {
    text_print(text, "\n%-8s", name);
    print_size(edit_measure(program), text);
    text_print(text, tally.trials ? ": " : ": not measured");
    if (tally.trials)
        status_print_rate(tally, "run", text);
}

/* The input can't be the output, so this takes the first of small-2.prog, small-3.prog ... that is free. */
static void print_way_on(const struct job *job, struct text *text) {
    const char *output = job->request->output;
    const char *dot = strrchr(basename(output), '.');
    int stem = (int)(dot ? (size_t)(dot - output) : strlen(output));
    char next[PATH_MAX];
    unsigned number = 2;
    do
        TEXT_SET(next, "%.*s-%u%s", stem, output, number++, output + stem);
    while (file_exists(next));
    text_print(text, "Stopped early: %s. To go on:\n  hipshake minimize %s --finding %s ", why_stopped(job),
               job->campaign.run.setting.replay_flags, job->target->id.text);
    text_add_shell_word(text, output);
    text_print(text, " -o ");
    text_add_shell_word(text, next);
    text_print(text, "\nTo replay it:\n");
}

static void print_text(const struct job *job, struct text *text) {
    print_finding(job, text);
    print_measurement("Before:", job->request->program, job->before, text);
    print_measurement("After:", &minimizer_best(&job->minimizer)->program, job->after, text);
    text_print(text, "\n%s runs in %s", units_count(job->before.trials + job->minimizer.trials).text,
               units_duration(status_elapsed(&job->status)).text);
    if (job->voids)
        text_print(text, ", and %s that failed to set up", units_count(job->voids).text);
    text_print(text, ".\n");
    if (!job->finished)
        print_way_on(job, text);
    text_print(text, "  hipshake replay %s --runs 100 ", job->campaign.run.setting.replay_flags);
    text_add_shell_word(text, job->request->output);
    text_print(text, "\n");
}

static enum exit_status run_job(struct job *job, bool json, struct text *report, struct error *error) {
    campaign_hide_progress(&job->campaign);
    campaign_use_whole_programs(&job->campaign, "run");
    status_init(&job->status, job->options.time, describe_progress, job);
    status_say_runtime(&job->status, "Minimising on", &job->campaign);
    measure_input(job);
    bool is_clear = campaign_check_prefix(&job->campaign, job->request->finding, error);
    enum exit_status status = is_clear ? judge_input(job, error) : EXIT_BAD_INPUT;
    if (!status)
        shrink(job);
    progress_clear(&job->status.progress);
    if (status)
        return status;
    (json ? print_json : print_text)(job, report);
    if (!campaign_is_over(&job->campaign) || campaign_was_interrupted(&job->campaign))
        return EXIT_NOTHING_NEW;
    error_format(error, "stopped: %.900s", job->campaign.run.stopped);
    return EXIT_COULD_NOT_TEST;
}

/* A failure that needs a stall may have kept its own signature. */
static bool is_race(const struct incident *incident) {
    return signature_has(&incident->signature, FIELD_KIND, RACE_KIND) || strstr(incident->detail, TITLE_HELD);
}

static const struct finding *first_race(const struct job *job) {
    ARRAY_EACH (finding, job->campaign.run.findings)
        if (is_race(&finding->example) && !finding->known)
            return finding;
    return NULL;
}

static bool has_schedule(const struct program *program) {
    ARRAY_EACH (section, program->sections)
        if (schedule_is_given(program, section->process))
            return true;
    return false;
}

/* Under --chaos the input is run until a stall shows a race. That run's program has the schedule, and takes its place.
 */
static enum exit_status run_with_schedule(struct job *job, bool json, struct text *report, struct error *error) {
    struct minimize_request request = *job->request;
    struct text text = {0};
    struct program program = {0};
    char path[PATH_MAX];
    uint64_t runs = 0, end = clock_now() + job->options.time / 2;
    campaign_hide_progress(&job->campaign);
    campaign_use_whole_programs(&job->campaign, "run");
    job->deadline = end;
    status_init(&job->status, job->options.time, describe_progress, job);
    for (; !has_schedule(request.program) && may_go_on(job) && !first_race(job) && job->last.end != TRIAL_END_REFUSED &&
           (!request.most_clean_runs || runs < request.most_clean_runs);
         runs++)
        run_program(job, request.text, request.program, CLASS_UNDEFINED);
    campaign_end_chaos(&job->campaign);
    if (!first_race(job))
        return run_job(job, json, report, error);
    struct signature_id id = first_race(job)->id;
    TEXT_SET(path, "%s/findings/%s/program.prog", job->campaign.run.folder.path, id.text);
    bool is_read = file_read(path, PROGRAM_MAX_BYTES, &text, error) &&
                   program_parse(&program, path, text.bytes, text.length, error);
    request.text = &text;
    request.program = &program;
    request.finding = id.text;
    request.logged = NULL;
    job->request = &request;
    enum exit_status status = is_read ? run_job(job, json, report, error) : EXIT_COULD_NOT_TEST;
    job->request = NULL;
    program_free(&program);
    text_free(&text);
    return status;
}

static enum exit_status run_alone(struct job *job, bool json, struct text *report, struct error *error) {
    return (job->options.chaos ? run_with_schedule : run_job)(job, json, report, error);
}

/* The neighbours become a part of the input, so those that don't matter are removed like any other process. */
static enum exit_status run_among_neighbours(struct job *job, bool json, struct text *report, struct error *error) {
    struct minimize_request request = *job->request;
    struct generator_request neighbours;
    struct text text = {0};
    struct program program;
    if (!neighbour_programs_plan(&neighbours, &job->campaign, request.program, error))
        return EXIT_BAD_INPUT;
    neighbour_programs_add(neighbours, job->options.seed, job->options.neighbours, request.text, &text);
    bool parsed = program_parse(&program, request.input, text.bytes, text.length, error);
    request.text = &text;
    request.program = &program;
    job->request = &request;
    enum exit_status status = parsed ? run_alone(job, json, report, error) : EXIT_BAD_INPUT;
    job->request = NULL;
    program_free(&program);
    text_free(&text);
    return status;
}

enum exit_status minimize_run(const struct minimize_request *request, bool json, struct text *report,
                              struct error *error) {
    char folder[PATH_MAX];
    if (!file_make_scratch(folder, sizeof folder, error))
        return EXIT_COULD_NOT_TEST;
    struct job *job = memory_new(1, sizeof *job);
    job->request = request;
    job->options = *request->options;
    job->options.out = folder;
    enum exit_status status = campaign_open(&job->campaign, &job->options, "minimize", 0, error);
    if (!status) {
        status = (job->options.neighbours ? run_among_neighbours : run_alone)(job, json, report, error);
        campaign_close(&job->campaign);
    }
    file_remove_tree(folder);
    minimizer_free(&job->minimizer);
    trial_result_free(&job->last);
    ARRAY_FREE(job->seen);
    free(job);
    return status;
}
