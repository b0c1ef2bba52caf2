#include "supervisor/verdict/verdict.h"

#include "collector/json.h"
#include "lib/base/file.h"
#include "supervisor/campaign/neighbour_programs.h"
#include "supervisor/campaign/trial_status.h"
#include "supervisor/compare/workload.h"
#include "supervisor/options/flags.h"

#include <inttypes.h>
#include <string.h>

enum { VERDICT_FORMAT = 1 };

static const char *const side_names[SIDES] = {"old", "new"};

struct job {
    const struct verdict_request *request;
    struct column *column;
    struct worker_config configs[SIDES];
    struct status status;
    struct failures failures; /* of all programs */
    json_t *verdict;
    const char *running; /* the program's name */
    unsigned saved;      /* how many programs are in the folder */
    uint64_t first_rounds_time;
    struct error failure; /* of ours, after which nothing more runs; or empty */
};

static bool is_over(struct job *job) {
    return *job->failure.message || column_stopped(job->column);
}

static void describe_progress(const void *context, struct text *line) {
    const struct job *job = context;
    text_add_printable(line, job->running, strlen(job->running));
}

/* The sides take turns to go first, so that neither always follows the other. */
static void run_round(struct job *job, const struct conform_case *item, struct rounds *rounds) {
    struct round *round = ARRAY_PUSH(rounds->list);
    job->running = item->name;
    status_tick(&job->status);
    for (size_t turn = 0; turn < SIDES; turn++) {
        enum side side = (rounds->list.count - 1 + turn) % SIDES;
        struct case_result *result = &round->sides[side];
        if (*job->failure.message ||
            !column_run(job->column, job->request->runtimes[side], item, result, &job->failure)) {
            result->cell = json_pack("{ss}", "outcome", "error");
            json_set_text(result->cell, "detail", job->failure.message);
        }
    }
}

static void describe_showing(json_t *object, const struct showing *showing) {
    static const char *const keys[] = {"id", "title", "signature", "detail", "defect"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(showing->example, keys[i]))
            json_object_set(object, keys[i], json_object_get(showing->example, keys[i]));
    json_set_count(object, "hits", showing->hits);
}

/* A side is described by its failure with the greatest lead, since that is the one in which it differs. */
static void describe_side(json_t *object, const struct rounds *rounds, const struct failures *own, enum side side) {
    const struct showing *chosen = NULL;
    ARRAY_EACH (failure, own->list)
        if (failure->sides[side].hits && (!chosen || failure->sides[side].lead > chosen->lead))
            chosen = &failure->sides[side];
    const json_t *unrun = change_find_unrun(rounds, side);
    json_set_text(object, "outcome", chosen ? "fail" : "pass");
    if (chosen)
        describe_showing(object, chosen);
    if (unrun) {
        json_set_text(object, "outcome", json_get_text(unrun, "outcome"));
        json_set_text(object, "detail", json_get_text(unrun, "detail"));
    }
}

static void save_program(struct job *job, const struct conform_case *item, const json_t *cell, json_t *row) {
    char path[PATH_MAX];
    struct text command = {0};
    struct campaign_options options = *job->request->options;
    TEXT_SET(path, "%s/%u.prog", job->request->folder, ++job->saved);
    if (!file_write(path, item->text.bytes, item->text.length, &job->failure))
        return;
    options.runtime = job->request->runtimes[SIDE_NEW];
    options.soft = json_string_value(json_object_get(cell, "soft"));
    options.inject = *item->inject ? item->inject : NULL;
    struct text flags = {0};
    flags_print(&options, options.runtime, &flags);
    text_print(&command, "hipshake replay %s ", text_string(&flags));
    text_add_shell_word(&command, path);
    json_set_text(row, "replay", text_string(&command));
    text_free(&flags);
    text_free(&command);
}

static void add_row(struct job *job, const struct conform_case *item, const struct rounds *rounds,
                    const struct failures *own, enum change change) {
    static const enum release_part parts[] = {
        [CASE_FIXED] = PART_CASES, [CASE_FROM_CORPUS] = PART_CORPUS, [CASE_GENERATED] = PART_SOAK};
    json_t *row = json_object();
    bool leads_on_new = false, is_new = false;
    ARRAY_EACH (failure, own->list) {
        leads_on_new |= failure->sides[SIDE_NEW].lead > 0;
        is_new |= failure->sides[SIDE_NEW].is_confirmed && failure->sides[SIDE_NEW].is_new;
    }
    json_set_text(row, "name", item->name);
    json_set_text(row, "part", release_part_name(parts[item->origin]));
    json_set_text(row, "change", change_name(change));
    json_set_count(row, "rounds", rounds->list.count);
    if (change == CHANGE_REGRESSED) {
        json_set_flag(row, "known", !is_new);
        status_say(&job->status, "%s regressed.", json_get_text(row, "name"));
    }
    for (enum side side = 0; side < SIDES; side++)
        describe_side(json_need_object(row, side_names[side]), rounds, own, side);
    if (leads_on_new)
        save_program(job, item, rounds->list.items->sides[SIDE_NEW].cell, row);
    json_array_append_new(json_need_array(job->verdict, "programs"), row);
}

/* A soak's trials are many, and most that fail repeat an earlier one. So such a trial isn't rerun, and has no row. */
static void judge(struct job *job, const struct conform_case *item) {
    bool is_trial = item->origin == CASE_GENERATED;
    struct rounds rounds = {0};
    struct failures own = {0};
    do {
        uint64_t began = clock_now();
        run_round(job, item, &rounds);
        if (is_trial && rounds.list.count == 1)
            job->first_rounds_time += clock_now() - began;
        failures_free(&own);
        own = change_weigh(&rounds);
    } while (change_wants_round(&rounds, &own, is_trial ? &job->failures : NULL));
    enum change change = change_of_program(&rounds, &own);
    if (!is_trial || rounds.list.count > 1 || change == CHANGE_UNTESTED || change == CHANGE_INCOMPARABLE)
        add_row(job, item, &rounds, &own, change);
    change_pool(&job->failures, &own);
    failures_free(&own);
    rounds_free(&rounds);
}

static bool plan_soak(struct job *job, struct generator_request *request) {
    const struct campaign_options *options = job->request->options;
    *request = (struct generator_request){.profile = options->profile,
                                          .class = options->class,
                                          .threads = options->threads,
                                          .devices = MAX_DEVICES,
                                          .peers = job->configs[SIDE_OLD].target.peers,
                                          .features = FEATURE_ALL,
                                          .memory_budget = UINT64_MAX};
    for (enum side side = 0; side < SIDES; side++) {
        struct target *target = &job->configs[side].target;
        target->memory_budget = campaign_worker_budget(options, target, options->workers);
        neighbour_programs_fit(request, options, &job->configs[side]);
    }
    unsigned lost = job->configs[SIDE_OLD].target.features & ~job->configs[SIDE_NEW].target.features;
    unsigned lacking = profile_needs(options->profile) & ~request->features;
    if (lost)
        json_set_text(json_need_object(job->verdict, "soak"), "lost", feature_name(lost));
    if (lacking)
        return error_set(&job->failure, "the profile '%s' needs %s on both runtimes: choose another --profile",
                         profile_name(options->profile), feature_name(lacking));
    return soak_settle_request(request, options, &job->failure);
}

/* As in a soak, most programs leave out the calls that are known to fail, so as to reach others. */
static void steer(const struct job *job, struct generator_request *request) {
    ARRAY_EACH (failure, job->failures.list)
        generator_avoid(request, operation_find(failure->signature.fields[FIELD_OP]),
                        rule_find(failure->signature.fields[FIELD_RULE]), AVOID_MOSTLY);
}

static void soak(struct job *job) {
    const struct campaign_options *options = job->request->options;
    struct generator_request request;
    uint64_t trials = 0;
    bool is_planned = plan_soak(job, &request);
    for (; is_planned && !is_over(job) && job->first_rounds_time < options->time &&
           trials < (options->runs ?: UINT64_MAX);
         trials++) {
        struct cases trial = {0};
        struct text text = {0};
        char name[32];
        TEXT_SET(name, "trial-%" PRIu64, trials + 1);
        steer(job, &request);
        workload_generate(request, options->seed, trials * options->workers, 0, options->workers, true, &text);
        if (cases_add_text(&trial, name, &text, CASE_GENERATED, &job->failure))
            judge(job, trial.list.items);
        cases_free(&trial);
        text_free(&text);
    }
    json_t *object = json_need_object(job->verdict, "soak");
    json_set_count(object, "trials", trials);
    json_set_count(object, "workers", options->workers);
    json_set_count(object, "seed", options->seed);
    json_set_text(object, "profile", profile_name(options->profile));
}

static void add_signatures(struct job *job) {
    json_t *rows = json_need_array(job->verdict, "signatures");
    ARRAY_EACH (failure, job->failures.list) {
        json_t *row = json_object();
        struct text name = {0};
        enum change change = change_of_failure(&job->failures, failure);
        signature_print(&failure->signature, &name);
        json_set_text(row, "name", text_string(&name));
        json_set_text(row, "change", change_name(change));
        if (change == CHANGE_REGRESSED)
            json_set_flag(row, "known", !failure->sides[SIDE_NEW].is_new);
        for (enum side side = 0; side < SIDES; side++)
            describe_showing(json_need_object(row, side_names[side]), &failure->sides[side]);
        json_array_append_new(rows, row);
        text_free(&name);
    }
}

static bool probe(struct job *job, struct error *error) {
    for (enum side side = 0; side < SIDES; side++) {
        if (is_over(job))
            return error_set(error, "stopped early, after %s", column_stopped(job->column));
        json_t *runtime = column_probe(job->column, job->request->runtimes[side], &job->configs[side], error);
        if (!runtime) {
            error_prefix(error, "the %s runtime: ", side_names[side]);
            return false;
        }
        json_object_set_new(job->verdict, side_names[side], runtime);
    }
    return true;
}

static void run_parts(struct job *job) {
    json_need_array(job->verdict, "programs");
    /* After a stop nothing is started, and each of the rest gets a row that says so. */
    ARRAY_EACH (item, job->request->cases->list)
        judge(job, item);
    if (job->request->soaks && !is_over(job))
        soak(job);
    progress_clear(&job->status.progress);
    add_signatures(job);
    json_set_text(job->verdict, "could_not_test", job->failure.message);
    json_set_seconds(job->verdict, "seconds", (int64_t)status_elapsed(&job->status));
}

json_t *verdict_run(const struct verdict_request *request, struct error *error) {
    char scratch[PATH_MAX];
    if (!file_make_scratch(scratch, sizeof scratch, error))
        return NULL;
    struct job job = {.request = request, .column = column_open(request->options, scratch, error)};
    job.verdict = json_pack("{sissssss}", "format", VERDICT_FORMAT, "hipshake", HIPSHAKE_VERSION, "command", "verdict",
                            "backend", backend_name(request->options->backend));
    json_set_text(job.verdict, "folder", request->folder);
    status_init(&job.status, 0, describe_progress, &job);
    bool is_probed = job.column && probe(&job, error);
    if (is_probed)
        run_parts(&job);
    if (job.column)
        column_close(job.column, job.verdict);
    failures_free(&job.failures);
    file_remove_tree(scratch);
    if (is_probed)
        return job.verdict;
    json_decref(job.verdict);
    return NULL;
}
