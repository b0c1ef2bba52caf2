#include "supervisor/compare/compare.h"

#include "collector/json.h"
#include "collector/triage/recognise.h"
#include "lib/base/file.h"
#include "lib/base/random.h"
#include "supervisor/campaign/neighbour_programs.h"
#include "supervisor/compare/workload.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static struct arm *baseline_of(const struct comparison *comparison) {
    return comparison->arms.list.items[0];
}

static bool has_site_in_code(const struct signature *signature) {
    return strstr(signature->fields[FIELD_SITE], "+0x");
}

static bool has_same_fields_but_site(const json_t *fields, const struct signature *signature) {
    for (enum signature_field field = 0; field < FIELD_SITE; field++)
        if (!signature_has(signature, field, json_get_text(fields, signature_field_name(field))))
            return false;
    return true;
}

static bool counts(struct comparison *comparison, const struct arm *arm, const struct incident *hit) {
    const struct signature *signature = &hit->signature;
    const struct compare_request *request = comparison->request;
    bool known = run_is_known(&arm->campaign.run, signature);
    if (!request->finding)
        return !known;
    if (recognise_hit(request->logged, signature, hit->op))
        return true;
    bool has_site = has_site_in_code(signature);
    if (text_starts_with(signature_id(signature).text, request->finding)) {
        comparison->saw_id_without_site |= !has_site;
        return true;
    }
    comparison->saw_other_site |= has_site && !known;
    return has_site && request->fields && compare_builds_differ(comparison) &&
           has_same_fields_but_site(request->fields, signature);
}

static void start_neighbour(struct comparison *comparison, unsigned process) {
    struct text text = {0};
    workload_generate(comparison->generated, random_derive(comparison->request->options->seed, comparison->rounds),
                      comparison->neighbours_started++, process, 1, false, &text);
    campaign_start(&comparison->running->campaign, &text);
    text_free(&text);
}

static bool replace_neighbour(void *context, struct child *child) {
    struct comparison *comparison = context;
    if (!child->is_command && campaign_wants_neighbours(&comparison->running->campaign))
        start_neighbour(comparison, child->process);
    return false;
}

static bool show_progress(void *context) {
    status_tick(&((struct comparison *)context)->status);
    return false;
}

/* In one round, every arm gets the same generated programs. */
static void run_trial(struct comparison *comparison, struct arm *arm, unsigned index) {
    const struct campaign_options *options = &arm->options;
    struct text text = {0};
    struct trial_request request = {.deadline = comparison->status.began + comparison->request->options->time,
                                    .worker_ended = replace_neighbour,
                                    .tick = show_progress,
                                    .context = comparison};
    comparison->running = arm;
    if (options->command) {
        request.copies = options->workers;
        comparison->neighbours_started = 0;
        for (unsigned process = 0; process < options->neighbours; process++)
            start_neighbour(comparison, process);
    } else if (arm->program.length && options->neighbours) {
        neighbour_programs_add(comparison->generated, random_derive(options->seed, comparison->rounds),
                               options->neighbours, &arm->program, &text);
        request.program = &text;
    } else if (arm->program.length) {
        request.program = &arm->program;
    } else {
        workload_generate(comparison->generated, random_derive(comparison->request->options->seed, comparison->rounds),
                          (uint64_t)index * options->workers, 0, options->workers, comparison->arms.key != KEY_WORKERS,
                          &text);
        request.program = &text;
    }
    campaign_run_trial(&arm->campaign, &request, &comparison->last);
    ARRAY_EACH (other, comparison->arms.list)
        if (*other != arm)
            campaign_share_stops(&(*other)->campaign, &arm->campaign);
    text_free(&text);
}

/* A given program that was not run in full has not passed. */
static void judge_completeness(struct comparison *comparison, const struct arm *arm) {
    struct trial_result *last = &comparison->last;
    if (!arm->program.length || last->end != TRIAL_END_RAN ||
        !(last->outcomes[OUTCOME_CUT_SHORT] || last->totals.skipped[SKIP_UNSUPPORTED]))
        return;
    last->end = TRIAL_END_VOID;
    if (last->totals.skipped[SKIP_UNSUPPORTED])
        TEXT_SET(last->why, "the program needs what %s lacks", arm->campaign.target_runtime.version);
}

/* As `git bisect run` would take it from the command itself. */
static void apply_skip_status(struct comparison *comparison, struct arm *arm) {
    struct error error;
    if (comparison->request->vary || !arm->options.command)
        return;
    ARRAY_EACH (hit, comparison->last.findings)
        if (signature_has(&hit->signature, FIELD_REASON, "exit") &&
            fnmatch("*:status-125", hit->signature.fields[FIELD_SITE], 0) == 0) {
            error_format(&error, "the command exited with status 125, so this build can't be tested");
            campaign_fail(&arm->campaign, &error);
            comparison->last.end = TRIAL_END_STOPPED;
        }
}

/* A process that another finding ended may not have reached the call that is sought, so its trial has not passed. */
static void count_trial(struct comparison *comparison, struct arm *arm, unsigned index) {
    struct trial_result *last = &comparison->last;
    const struct signature *other = NULL;
    const struct incident *counted = NULL;
    unsigned failures = 0;
    ARRAY_EACH (hit, last->findings) {
        if (arm->counted && !arm->options.command && hit->process >= arm->counted)
            continue;
        if (counts(comparison, arm, hit)) {
            failures += !counted || counted->process != hit->process;
            counted = hit;
        } else if (!hit->after_program) {
            other = &hit->signature;
        }
    }
    if (other && !failures) {
        last->end = TRIAL_END_VOID;
        TEXT_SET(last->why, "%s (%s: %s), which is not counted", signature_id(other).text, other->fields[FIELD_KIND],
                 other->fields[FIELD_REASON]);
        arm->preempted++;
        return;
    }
    arm->partial += !failures && arm->program.length && last->totals.skipped[SKIP_LIMIT];
    arm->tally.trials++;
    arm->tally.hits += failures > 0;
    arm->by_failures[failures]++;
    arm->shares[index] = arm->counted ? (double)failures / arm->counted : failures > 0;
}

static const char *reason_to_stop(const struct comparison *comparison, const struct arm *arm) {
    uint64_t most = comparison->request->most_trials;
    if (campaign_is_over(&arm->campaign))
        return arm->campaign.run.stopped;
    if (status_elapsed(&comparison->status) >= comparison->request->options->time)
        return "the time was up";
    return most && arm->tally.trials >= most ? "--runs was reached" : NULL;
}

/* Returns whether the arm has a share for each trial of the round. */
static bool run_arm(struct comparison *comparison, struct arm *arm) {
    struct trial_result *last = &comparison->last;
    struct error error;
    for (unsigned index = 0; index < arm->trials_in_round; index++) {
        comparison->stopped = reason_to_stop(comparison, arm);
        if (comparison->stopped)
            return false;
        run_trial(comparison, arm, index);
        judge_completeness(comparison, arm);
        apply_skip_status(comparison, arm);
        uint64_t preempted = arm->preempted;
        if (last->end == TRIAL_END_RAN)
            count_trial(comparison, arm, index);
        arm->voids += last->end == TRIAL_END_VOID;
        if (last->end == TRIAL_END_REFUSED) {
            replay_explain_refusal(&arm->campaign, comparison->request->input, last->why, &error);
            campaign_fail(&arm->campaign, &error);
        } else if (trial_voids_prevail(arm->voids, arm->tally.trials)) {
            error_format(&error, "most trials of %.100s %s: %.800s", arm->label.bytes,
                         arm->preempted > preempted ? "were ended early by another finding" : "failed to set up",
                         last->why);
            campaign_fail(&arm->campaign, &error);
        }
        comparison->stopped = arm->campaign.run.stopped;
        if (last->end != TRIAL_END_RAN)
            return false;
    }
    return true;
}

static struct shares shares_of(const struct arm *arm) {
    return (struct shares){arm->shares, arm->trials_in_round};
}

/* Partial passes count towards the rate that makes a build bad, but only whole ones make it good. */
static void judge_build(struct comparison *comparison) {
    const struct arm *arm = baseline_of(comparison);
    struct tally whole = {arm->tally.hits, arm->tally.trials - arm->partial};
    double rate = comparison->request->bisect_rate;
    comparison->bisection = sequential_decide(sequential_bisect_test(rate), arm->tally);
    if (comparison->bisection != SEQUENTIAL_LOW ||
        sequential_decide(sequential_bisect_test(rate), whole) == SEQUENTIAL_LOW)
        return;
    comparison->bisection = SEQUENTIAL_OPEN;
    if (!comparison->stopped && arm->partial > whole.trials)
        comparison->stopped = "most runs had " TRIAL_OVER_LIMIT ": raise --vram, or minimize the program";
}

/* The order is random, so that no arm always follows another. An arm that has its verdict drops out. */
static void run_round(struct comparison *comparison, struct random *random) {
    size_t count = comparison->arms.list.count;
    size_t order[MOST_ARMS] = {0};
    bool complete[MOST_ARMS] = {false};
    for (size_t i = 0; i < count; i++) {
        size_t position = random_below(random, i + 1);
        order[i] = order[position];
        order[position] = i;
    }
    for (size_t i = 0; i < count && !comparison->stopped; i++) {
        struct arm *arm = comparison->arms.list.items[order[i]];
        complete[order[i]] = !arm->arm_test.verdict && run_arm(comparison, arm);
    }
    for (size_t i = 1; i < count && complete[0]; i++) {
        struct arm *arm = comparison->arms.list.items[i];
        if (complete[i])
            arm_test_add_round(&arm->arm_test, shares_of(baseline_of(comparison)), shares_of(arm));
    }
    comparison->rounds += !comparison->stopped;
    if (!comparison->request->vary)
        judge_build(comparison);
}

static bool is_sure(const struct comparison *comparison) {
    for (size_t i = 1; i < comparison->arms.list.count; i++)
        if (!comparison->arms.list.items[i]->arm_test.verdict)
            return false;
    return comparison->request->vary || comparison->bisection != SEQUENTIAL_OPEN;
}

static void describe_progress(const void *context, struct text *line) {
    const struct comparison *comparison = context;
    text_print(line, "failed trials");
    ARRAY_EACH (each, comparison->arms.list) {
        const struct arm *arm = *each;
        size_t length = strlen(arm->value);
        text_print(line, "  ");
        text_add_printable(line, arm->value + (length > 16 ? length - 16 : 0), MIN(length, 16));
        if (comparison->request->vary)
            text_print(line, length ? ": " : "none: ");
        text_print(line, "%s/%s", units_count(arm->tally.hits).text, units_count(arm->tally.trials).text);
    }
}

/* Where the workers vary, arms are held against each other start for start. If the workers are alike, a smaller arm
 * runs more trials, to make as many starts. If they are not, only those count that every arm has. */
static void plan_arm(struct comparison *comparison, struct arm *arm, unsigned fewest, unsigned most) {
    const struct compare_request *request = comparison->request;
    bool varies = comparison->arms.key == KEY_WORKERS;
    bool alike = !request->text || workload_count_processes(request->text) == 1;
    unsigned workers = arm->options.workers;
    arm->counted = !varies ? 0 : alike ? workers : fewest;
    arm->trials_in_round = varies && alike && !request->most_trials ? most / workers : 1;
    arm->arm_test.rivals = (unsigned)comparison->arms.list.count - 1;
    campaign_hide_progress(&arm->campaign);
    campaign_use_whole_programs(&arm->campaign, "run");
    campaign_set_workers(&arm->campaign, most + arm->options.neighbours);
    arm->campaign.run.setting.workers = workers + arm->options.neighbours;
    if (request->text)
        campaign_refuse_worse_than(&arm->campaign, CLASS_UNDEFINED);
    if (request->text && (varies || request->has_workers))
        workload_resize(request->text, workers, &campaign_worker_settings(&arm->campaign)->config.target,
                        &arm->program);
    else if (request->text)
        text_add(&arm->program, request->text->bytes, request->text->length);
    else if (!arm->options.command)
        arm->campaign.run.setting.profile = profile_name(arm->options.profile);
}

static bool generates(const struct compare_request *request) {
    return request->options->neighbours || (!request->text && !request->options->command);
}

static bool plan(struct comparison *comparison, struct error *error) {
    unsigned fewest = MAX_PROCESSES;
    unsigned most = 1;
    ARRAY_EACH (arm, comparison->arms.list) {
        fewest = MIN(fewest, (*arm)->options.workers);
        most = MAX(most, (*arm)->options.workers);
    }
    ARRAY_EACH (arm, comparison->arms.list)
        plan_arm(comparison, *arm, fewest, most);
    return !generates(comparison->request) || workload_plan(&comparison->generated, &comparison->arms, error);
}

static bool fit_workers_to_program(struct comparison *comparison, struct error *error) {
    const struct compare_request *request = comparison->request;
    unsigned processes = workload_count_processes(request->text);
    if (!processes)
        return error_set(error, "%s makes no call", request->input);
    ARRAY_EACH (each, comparison->arms.list) {
        struct campaign_options *options = &(*each)->options;
        if (comparison->arms.key != KEY_WORKERS && !request->has_workers)
            options->workers = processes;
        if (processes > 1 && options->workers > processes)
            return error_set(error,
                             "%s has %u processes, so it can't be run with %u workers: only a program of one "
                             "process is copied",
                             request->input, processes, options->workers);
    }
    return true;
}

/* git runs one command line again and again, so each step of a bisection gets a folder of its own. */
static bool claim_folder(struct comparison *comparison, struct error *error) {
    const char *out = comparison->request->options->out;
    char path[PATH_MAX];
    for (unsigned step = 1; out && !comparison->request->vary; step++) {
        TEXT_SET(path, "%s/step-%u", out, step);
        if (!file_exists(path))
            return folder_claim(&comparison->folder, path, error);
    }
    TEXT_SET(path, "%s/arm-1", out ? out : "");
    if (out && file_exists(path))
        return error_set(error, "%s already holds a comparison: give --out another folder", out);
    return folder_claim(&comparison->folder, out, error);
}

static void abandon_arms(struct comparison *comparison, size_t count) {
    for (size_t i = 0; i < count; i++)
        campaign_abandon(&comparison->arms.list.items[i]->campaign);
    folder_give_back(&comparison->folder);
}

/* On failure nothing is left behind. */
static enum exit_status open_arms(struct comparison *comparison, struct error *error) {
    const struct compare_request *request = comparison->request;
    unsigned needs = generates(request) ? profile_needs(request->options->profile) : 0;
    for (size_t i = 0; i < comparison->arms.list.count; i++) {
        struct arm *arm = comparison->arms.list.items[i];
        TEXT_SET(arm->folder, "%s/arm-%zu", comparison->folder.path, i + 1);
        arm->options.out = arm->folder;
        enum exit_status status = campaign_open(&arm->campaign, &arm->options, "compare", needs, error);
        if (status) {
            if (request->vary)
                error_prefix(error, "%s: ", arm->label.bytes);
            abandon_arms(comparison, i);
            return status;
        }
    }
    if (plan(comparison, error))
        return EXIT_NOTHING_NEW;
    abandon_arms(comparison, comparison->arms.list.count);
    return EXIT_BAD_INPUT;
}

static void run_rounds(struct comparison *comparison) {
    const struct compare_request *request = comparison->request;
    struct random random = {request->options->seed};
    char path[PATH_MAX];
    /* The arms' folders are the runs, and stand for the claim from here on. */
    TEXT_SET(path, "%s/summary.json", comparison->folder.path);
    unlink(path);
    status_init(&comparison->status, request->options->time, describe_progress, comparison);
    ARRAY_EACH (arm, comparison->arms.list)
        if (arm == comparison->arms.list.items || comparison->arms.key == KEY_RUNTIME)
            status_say_runtime(&comparison->status, "Comparing on", &(*arm)->campaign);
    while (!comparison->stopped && !is_sure(comparison))
        run_round(comparison, &random);
    progress_clear(&comparison->status.progress);
}

static int status_of(const struct comparison *comparison, struct error *error) {
    const struct arm *untested = NULL;
    bool worse = false;
    bool broke_off = false;
    ARRAY_EACH (each, comparison->arms.list) {
        const struct campaign *campaign = &(*each)->campaign;
        const char *verdict = compare_verdict(comparison, *each);
        worse |= strcmp(verdict, "worse") == 0 || strcmp(verdict, "bad") == 0;
        broke_off |= campaign_is_over(campaign) && !campaign_was_interrupted(campaign);
        untested = (*each)->tally.trials ? untested : *each;
    }
    ARRAY_EACH (each, comparison->arms.list)
        if (!campaign_check_prefix(&(*each)->campaign, comparison->request->finding, error))
            return EXIT_BAD_INPUT;
    if (worse)
        return EXIT_NEW_FINDING;
    if (broke_off)
        error_format(error, "%.900s", comparison->stopped);
    else if (untested)
        error_format(error, "no trial of %.900s ran to its end", untested->label.bytes);
    if (broke_off || untested)
        return comparison->last.end == TRIAL_END_REFUSED ? EXIT_BAD_INPUT : EXIT_COULD_NOT_TEST;
    bool good = strcmp(compare_verdict(comparison, baseline_of(comparison)), "good") == 0;
    good = good && campaign_status(baseline_of(comparison)->campaign.summary, error) != EXIT_COULD_NOT_TEST &&
           !json_get_flag(baseline_of(comparison)->campaign.summary, "command_used_no_gpu");
    return comparison->request->vary || good ? EXIT_NOTHING_NEW : EXIT_BISECT_SKIP;
}

static int conclude(struct comparison *comparison, bool json, struct text *report, struct error *error) {
    char path[PATH_MAX];
    struct text stored = {0};
    ARRAY_EACH (arm, comparison->arms.list)
        campaign_finish(&(*arm)->campaign, &(struct error){""});
    int status = status_of(comparison, error);
    json_t *result = compare_json(comparison);
    json_print(result, &stored);
    TEXT_SET(path, "%s/compare.json", comparison->folder.path);
    if (!file_write(path, stored.bytes, stored.length, error) && !status)
        status = EXIT_COULD_NOT_TEST;
    if (json)
        json_print(result, report);
    else
        compare_print_text(comparison, report);
    json_decref(result);
    text_free(&stored);
    ARRAY_EACH (arm, comparison->arms.list)
        campaign_close(&(*arm)->campaign);
    return status;
}

int compare_run(const struct compare_request *request, bool json, struct text *report, struct error *error) {
    struct comparison *comparison = memory_new(1, sizeof *comparison);
    comparison->request = request;
    bool good = arms_parse(&comparison->arms, request->vary, request->options, error) &&
                (!request->text || fit_workers_to_program(comparison, error)) && claim_folder(comparison, error);
    int status = good ? (int)open_arms(comparison, error) : EXIT_BAD_INPUT;
    if (!status) {
        run_rounds(comparison);
        status = conclude(comparison, json, report, error);
    }
    arms_free(&comparison->arms);
    trial_result_free(&comparison->last);
    free(comparison);
    return status;
}
