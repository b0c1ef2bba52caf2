#include "supervisor/fuzz/fuzz.h"

#include "collector/json.h"
#include "collector/run/disk.h"
#include "lib/base/file.h"
#include "softgpu/settings.h"
#include "supervisor/fuzz/corpus.h"
#include "supervisor/fuzz/fuzz_triage.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define COLLECT_INTERVAL (30 * SECOND)

enum { TOLERATED_FALSE_STARTS = 5, TOLERATED_DEATHS = 3 };

struct fuzzing {
    struct campaign *campaign;
    const struct fuzz_options *options;
    struct fuzz_state *state;
    struct fuzz_triage triage;
    struct engine_setting engine;
    char state_file[PATH_MAX], corpus[PATH_MAX], minimized[PATH_MAX];
    struct job {
        pid_t pid;
        uint64_t progress; /* of the campaign, when it was started */
        off_t log_read;    /* how much of its log has been searched */
        bool is_aside;
        enum rule_id blamed; /* for its slow input */
    } jobs[FUZZ_SLOTS];
    unsigned slots; /* of those, that may be used */
    uint64_t collected_at, trim_at, next_point_at, dropped, blocks_before[FUZZ_LIBRARIES];
    uint64_t calls_counted[OP_COUNT], bytes_counted;
    unsigned false_starts;
    unsigned deaths; /* by a signal, which is never how a target reports a hit */
    int last_signal;
};

static bool make_folder(const char *path, char absolute[PATH_MAX], struct error *error) {
    return file_make_folder(path, error) &&
           (realpath(path, absolute) || error_set(error, "cannot use %s: %s", path, strerror(errno)));
}

static bool add_seeds(struct fuzzing *fuzzing, struct error *error) {
    char remark[160];
    size_t added = 0;
    if (!corpus_add_seeds(fuzzing->corpus, fuzzing->options->target->threads, &added, error))
        return false;
    TEXT_SET(remark, "Added %zu seed%s to the corpus, cut from programs that are too long or too large to fuzz.", added,
             added == 1 ? "" : "s");
    if (added)
        progress_say(&fuzzing->campaign->progress, remark);
    return true;
}

/* A minimised corpus goes in the run folder, and the given one stays as it is. afl-fuzz can't start from nothing. */
static bool prepare_corpus(struct fuzzing *fuzzing, struct error *error) {
    const struct fuzz_options *options = fuzzing->options;
    char own[PATH_MAX];
    if (options->engine == ENGINE_MEASURE)
        return make_folder(options->corpus, fuzzing->corpus, error);
    TEXT_SET(own, "%s/corpus", fuzzing->campaign->run.folder.path);
    /* The run's own corpus is trimmed to fit --disk. */
    bool has_own = options->engine == ENGINE_MINIMIZE_CORPUS || (options->engine != ENGINE_BLIND && !options->corpus);
    if (has_own && !fuzzing->campaign->run.former && corpus_count(own))
        return error_set(error, "%s has files already: give it as --corpus, or choose another --out", own);
    if (options->engine == ENGINE_MINIMIZE_CORPUS)
        return ((realpath(options->corpus, fuzzing->corpus) && corpus_count(fuzzing->corpus)) ||
                error_set(error, "%s is no folder of programs", options->corpus)) &&
               make_folder(own, fuzzing->minimized, error);
    if (options->engine == ENGINE_BLIND)
        return true;
    if (!make_folder(options->corpus ? options->corpus : own, fuzzing->corpus, error))
        return false;
    if (access(fuzzing->corpus, W_OK) != 0)
        return error_set(error, "cannot add to the corpus %s: %s", fuzzing->corpus, strerror(errno));
    if (options->corpus && !add_seeds(fuzzing, error))
        return false;
    static const char seed[] = "hipshake 1\ndevice_count\n";
    TEXT_SET(own, "%s/seed", fuzzing->corpus);
    return options->engine != ENGINE_AFL || corpus_count(fuzzing->corpus) || file_write(own, seed, strlen(seed), error);
}

static bool make_state(struct fuzzing *fuzzing, struct error *error) {
    const struct campaign *campaign = fuzzing->campaign;
    TEXT_SET(fuzzing->state_file, "%s/state", campaign->run.scratch);
    int file = open(fuzzing->state_file, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int failure = file < 0 ? errno : posix_fallocate(file, 0, sizeof(struct fuzz_state));
    struct fuzz_state *state =
        failure ? MAP_FAILED : mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file >= 0)
        close(file);
    if (state == MAP_FAILED)
        return error_set(error, "cannot make %s: %s", fuzzing->state_file, strerror(failure ? failure : errno));
    fuzzing->state = state;
    state->config = campaign_worker_settings(campaign)->config;
    /* Guard pages are for the second run, where they find the instruction at fault. */
    state->config.heap = state->config.heap == HEAP_OFF ? HEAP_OFF : HEAP_POISON;
    if (state->config.target.memory_budget > FUZZ_MEMORY)
        state->config.target.memory_budget = FUZZ_MEMORY;
    state->hang_after = campaign->options->hang_after;
    state->injects = campaign->options->inject != NULL;
    fuzz_set_chaos(state, campaign->options->chaos);
    state->wants_breakpoints = !fuzzing->options->no_breakpoints;
    TEXT_SET(state->target, "%s", fuzzing->options->target->name);
    TEXT_SET(state->hits, "%s/hits", campaign->run.scratch);
    return file_make_folder(state->hits, error);
}

static void fail_to_start(struct fuzzing *fuzzing, unsigned job) {
    enum { TAIL = 600 };
    struct error error;
    struct text log = {0};
    char path[PATH_MAX];
    engine_log(&fuzzing->engine, job, path);
    file_read(path, 64 * MIB, &log, &error);
    const char *reason = *fuzzing->state->failure ? fuzzing->state->failure
                                                  : text_string(&log) + (log.length > TAIL ? log.length - TAIL : 0);
    error_format(&error, "the engine '%s' ends before it runs a program: %.800s", engine_name(fuzzing->engine.engine),
                 reason);
    campaign_fail(fuzzing->campaign, &error);
    text_free(&log);
}

/* softgpu ends a target with a line and no hit, and afl-fuzz then starts another without a word. Nor does a reset leave
 * a hit if it comes before the first input, or looks like an earlier abort of ROCr's. */
static void search_log(struct fuzzing *fuzzing, unsigned number) {
    struct job *job = &fuzzing->jobs[number];
    char path[PATH_MAX];
    engine_log(&fuzzing->engine, number, path);
    FILE *log = job->pid > 0 ? fopen(path, "re") : NULL;
    if (!log)
        return;
    char *line = NULL;
    size_t size = 0;
    struct log_facts facts = {0};
    fseeko(log, job->log_read, SEEK_SET);
    for (ssize_t length; (length = getline(&line, &size, log)) > 0 && line[length - 1] == '\n';) {
        const char *message = strstr(line, SOFTGPU_UNSUPPORTED_LINE) ?: strstr(line, SOFTGPU_ERROR_LINE);
        job->log_read += length;
        log_read_line(&facts, line);
        if (!message)
            continue;
        struct error error;
        error_format(&error, "the engine '%s' cannot go on: %.*s", engine_name(fuzzing->engine.engine),
                     (int)strcspn(message, "\n"), message);
        campaign_fail(fuzzing->campaign, &error);
    }
    log_facts_finish(&facts);
    if (facts.has_reset)
        campaign_note_gpu_trouble(fuzzing->campaign, INCIDENT_RESET, facts.failure.message);
    free(line);
    fclose(log);
}

static uint64_t progress_of(const struct fuzzing *fuzzing) {
    const struct fuzz_state *state = fuzzing->state;
    return fuzzing->options->engine == ENGINE_MEASURE ? state->taken : state->programs + state->hit_count;
}

static void poll_job(struct fuzzing *fuzzing, unsigned number) {
    struct job *job = &fuzzing->jobs[number];
    struct fuzz_slow *slow = &fuzzing->state->slow[number];
    int status = 0;
    bool is_running = waitpid(job->pid, &status, WNOHANG) == 0;
    search_log(fuzzing, number);
    if (slow->has_stepped_aside && !job->is_aside) {
        job->is_aside = true;
        job->blamed = fuzz_triage_blame(&fuzzing->triage, slow->rules);
    }
    if (is_running)
        return;
    bool did_nothing = progress_of(fuzzing) == job->progress && !job->is_aside;
    fuzzing->false_starts = did_nothing ? fuzzing->false_starts + 1 : 0;
    job->pid = 0;
    if (fuzzing->false_starts >= TOLERATED_FALSE_STARTS)
        fail_to_start(fuzzing, number);
    if (job->is_aside && status == 0)
        fuzz_triage_acquit(&fuzzing->triage, job->blamed);
    if (WIFSIGNALED(status)) {
        fuzzing->deaths++;
        fuzzing->last_signal = WTERMSIG(status);
    }
}

static void review_deaths(struct fuzzing *fuzzing) {
    struct error error;
    if (fuzzing->deaths < TOLERATED_DEATHS || campaign_is_over(fuzzing->campaign))
        return;
    error_format(&error, "the engine '%s' keeps dying, last of signal %d (%s)", engine_name(fuzzing->engine.engine),
                 fuzzing->last_signal, strsignal(fuzzing->last_signal));
    campaign_fail(fuzzing->campaign, &error);
}

static void poll_jobs(struct fuzzing *fuzzing) {
    for (unsigned number = 0; number < fuzzing->slots; number++)
        if (fuzzing->jobs[number].pid > 0)
            poll_job(fuzzing, number);
}

static void start_jobs(struct fuzzing *fuzzing) {
    struct campaign *campaign = fuzzing->campaign;
    unsigned working = 0;
    for (const struct job *job = fuzzing->jobs; job < fuzzing->jobs + fuzzing->slots; job++)
        working += job->pid > 0 && !job->is_aside;
    for (unsigned number = 0; number < fuzzing->slots && working < fuzzing->options->jobs; number++) {
        if (fuzzing->jobs[number].pid > 0 || campaign_is_over(campaign) || fuzzing->state->has_finished)
            continue;
        uint64_t progress = progress_of(fuzzing), seed = campaign_seed(campaign->options, campaign->run.seeds_used++);
        fuzzing->state->slow[number].has_stepped_aside = false;
        fuzzing->jobs[number] = (struct job){engine_start(&fuzzing->engine, number, seed), progress};
        working++;
        if (fuzzing->jobs[number].pid < 0 && ++fuzzing->false_starts >= TOLERATED_FALSE_STARTS)
            fail_to_start(fuzzing, number);
    }
}

static void keep_jobs_going(void *fuzzing) {
    poll_jobs(fuzzing);
    start_jobs(fuzzing);
}

static void note_totals(struct fuzzing *fuzzing) {
    struct run_totals *totals = &fuzzing->campaign->run.totals;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        uint64_t more = fuzzing->state->calls_by_op[op] - fuzzing->calls_counted[op];
        fuzzing->calls_counted[op] += more;
        totals->calls_by_op[op] += more;
        totals->calls += operation_get(op)->family == FAMILY_CONTROL ? 0 : more;
    }
    uint64_t bytes = fuzzing->state->bytes_checked - fuzzing->bytes_counted;
    fuzzing->bytes_counted += bytes;
    totals->bytes_checked += bytes;
}

/* Returns those of both libraries. */
static uint64_t note_blocks(const struct fuzzing *fuzzing, json_t *fuzz) {
    uint64_t sum = 0;
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        const struct fuzz_coverage *coverage = &fuzzing->state->coverage[library];
        if (!coverage->in_all)
            continue;
        uint64_t reached = MAX(coverage->reached, fuzzing->blocks_before[library]);
        json_set_count(fuzz, coverage_libraries[library].key, reached);
        json_set_count(fuzz, coverage_libraries[library].in_all_key, coverage->in_all);
        sum += reached;
    }
    return sum;
}

static void note_figures(struct fuzzing *fuzzing) {
    const struct fuzz_state *state = fuzzing->state;
    struct campaign *campaign = fuzzing->campaign;
    json_t *fuzz = json_need_object(campaign->run.notes, "fuzz");
    json_t *avoided = json_array();
    note_totals(fuzzing);
    json_set_text(fuzz, "engine", engine_name(fuzzing->options->engine));
    json_set_text(fuzz, "target", state->target);
    json_set_count(fuzz, "jobs", fuzzing->options->jobs);
    json_set_text(fuzz, "feedback", state->feedback);
    json_set_count(fuzz, "programs", state->programs);
    json_set_count(fuzz, "hits", state->hit_count);
    json_set_count(fuzz, "given_up", state->given_up);
    json_set_count(fuzz, "confirmed", fuzzing->triage.confirmed);
    json_set_count(fuzz, "unconfirmed", fuzzing->triage.unconfirmed);
    campaign_show_fuzzing(campaign, state->programs, note_blocks(fuzzing, fuzz));
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (state->avoided[rule] || campaign->run.setting.steered[rule])
            json_array_append_new(avoided, json_string(rule_get(rule)->id));
    json_object_set_new(fuzz, "steered_around", avoided);
}

/* The points of the curve come further apart as the run goes on, so that a day has about 300. */
static void note_coverage(struct fuzzing *fuzzing) {
    struct run *run = &fuzzing->campaign->run;
    uint64_t elapsed = clock_now() - run->began;
    coverage_add_fuzzing(&run->coverage, fuzzing->state);
    coverage_add_point(&run->coverage, elapsed, fuzzing->state->programs);
    fuzzing->next_point_at = clock_now() + MAX(elapsed / 32, SECOND / 4);
}

/* Only the corpus in the run folder. Each job of AFL++ has a copy of it. A large one is looked at less often. */
static void trim(struct fuzzing *fuzzing) {
    const struct fuzz_options *options = fuzzing->options;
    uint64_t began = clock_now(), share = disk_for_corpus(fuzzing->campaign->run.disk);
    if (!options->corpus && *fuzzing->corpus)
        fuzzing->dropped +=
            corpus_trim(fuzzing->corpus, options->engine == ENGINE_AFL ? share / (options->jobs + 1) : share);
    if (fuzzing->dropped)
        json_set_count(json_need_object(fuzzing->campaign->run.notes, "fuzz"), "corpus_dropped", fuzzing->dropped);
    fuzzing->trim_at = clock_now() + SECOND + 100 * (clock_now() - began);
}

static void stop_job(struct fuzzing *fuzzing, struct job *job) {
    if (job->pid > 0 && !engine_stop(&fuzzing->engine, job->pid, campaign_has_failed(fuzzing->campaign)))
        campaign_fail_to_kill(fuzzing->campaign, job->pid);
    search_log(fuzzing, (unsigned)(job - fuzzing->jobs));
    job->pid = 0;
}

/* A process that has stepped aside may be about to report a hang, so it gets the time for that. */
static void stop_jobs(struct fuzzing *fuzzing) {
    uint64_t deadline = clock_now() + fuzzing->state->hang_after + 2 * SECOND;
    struct incident incident;
    for (unsigned number = 0; number < fuzzing->slots; number++)
        if (!fuzzing->state->slow[number].has_stepped_aside)
            stop_job(fuzzing, &fuzzing->jobs[number]);
    for (struct job *job = fuzzing->jobs; job < fuzzing->jobs + fuzzing->slots; job++) {
        while (job->pid > 0 && !campaign_is_over(fuzzing->campaign) && clock_now() < deadline) {
            campaign_step(fuzzing->campaign, &incident);
            poll_jobs(fuzzing);
        }
        stop_job(fuzzing, job);
    }
}

static void collect(struct fuzzing *fuzzing) {
    struct error error;
    const char *corpus = *fuzzing->minimized ? fuzzing->minimized : fuzzing->corpus;
    json_t *fuzz = json_need_object(fuzzing->campaign->run.notes, "fuzz");
    fuzzing->collected_at = clock_now();
    if (!engine_collect(&fuzzing->engine, fuzzing->options->jobs, &error))
        campaign_fail(fuzzing->campaign, &error);
    trim(fuzzing);
    if (fuzzing->options->engine == ENGINE_MEASURE)
        return;
    json_set_text(fuzz, "corpus", corpus);
    if (*corpus)
        json_set_count(fuzz, "corpus_size", corpus_count(corpus));
}

/* What an engine keeps for itself only grows, so it is started again from the corpus. */
static void collect_and_clear(struct fuzzing *fuzzing) {
    bool is_full =
        engine_files_size(&fuzzing->engine, fuzzing->slots) > 2 * disk_for_corpus(fuzzing->campaign->run.disk);
    if (is_full)
        stop_jobs(fuzzing);
    collect(fuzzing);
    if (is_full)
        engine_remove_files(&fuzzing->engine);
}

static void take_up(struct fuzzing *fuzzing, const json_t *former) {
    fuzzing->state->programs = json_get_count(former, "programs");
    fuzzing->state->hit_count = json_get_count(former, "hits");
    fuzzing->state->given_up = json_get_count(former, "given_up");
    fuzzing->triage.confirmed = json_get_count(former, "confirmed");
    fuzzing->triage.unconfirmed = json_get_count(former, "unconfirmed");
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        fuzzing->blocks_before[library] = json_get_count(former, coverage_libraries[library].key);
        fuzzing->state->coverage[library].in_all =
            (uint32_t)json_get_count(former, coverage_libraries[library].in_all_key);
    }
    fuzzing->dropped = json_get_count(former, "corpus_dropped");
    JSON_EACH (id, json_object_get(former, "steered_around"))
        if (json_is_string(id) && rule_find(json_string_value(id)))
            fuzzing->campaign->run.setting.steered[rule_find(json_string_value(id))] = true;
}

static void keep_running(struct fuzzing *fuzzing) {
    struct campaign *campaign = fuzzing->campaign;
    struct incident incident;
    do {
        poll_jobs(fuzzing);
        /* A process's hit comes first, so that its successor is steered around that. */
        fuzz_triage_step(&fuzzing->triage);
        review_deaths(fuzzing);
        start_jobs(fuzzing);
        campaign_step(campaign, &incident);
        campaign_share_races(campaign, &fuzzing->state->chaos);
        if (fuzzing->options->engine != ENGINE_MINIMIZE_CORPUS)
            fuzz_triage_resume_rule(&fuzzing->triage);
        note_figures(fuzzing);
        if (clock_now() > fuzzing->next_point_at)
            note_coverage(fuzzing);
        if (clock_now() - fuzzing->collected_at > COLLECT_INTERVAL)
            collect_and_clear(fuzzing);
        else if (clock_now() > fuzzing->trim_at)
            trim(fuzzing);
    } while (!campaign_is_over(campaign) && !fuzzing->state->has_finished && campaign_has_time(campaign));
    stop_jobs(fuzzing);
    fuzzing->triage.meanwhile = NULL;
    fuzz_triage_step(&fuzzing->triage);
    note_figures(fuzzing);
    note_coverage(fuzzing);
    collect(fuzzing);
}

/* A run that has stopped by itself is not green anyway, and keeps its own reason. */
static void check_work(struct fuzzing *fuzzing) {
    struct error error;
    if (campaign_is_over(fuzzing->campaign) && !campaign_was_interrupted(fuzzing->campaign))
        return;
    bool measures = fuzzing->options->engine == ENGINE_MEASURE;
    if (measures && !fuzzing->state->has_finished)
        error_format(&error, "%s", fuzzing->campaign->run.stopped ?: FUZZ_OUT_OF_TIME);
    else if (fuzzing->options->engine == ENGINE_MINIMIZE_CORPUS && !fuzzing->state->has_finished)
        error_format(&error, "the corpus was not minimised to its end");
    else if (!measures && !fuzzing->state->programs)
        error_format(&error, "no program ran to its end, so nothing was tested%s",
                     fuzzing->state->has_finished ? ". Only the files directly in --corpus are read" : "");
    else if (*fuzzing->state->failure)
        error_format(&error, "could not test everything: %.900s", fuzzing->state->failure);
    else
        return;
    campaign_fail(fuzzing->campaign, &error);
}

enum exit_status fuzz_run(struct campaign *campaign, const struct fuzz_options *options, struct error *error) {
    static struct fuzzing fuzzing;
    fuzzing = (struct fuzzing){campaign, options};
    campaign_set_workers(campaign, options->jobs);
    campaign_use_whole_programs(campaign, NULL);
    campaign->run.setting.threads = options->target->threads;
    if (!engine_is_installed(options->engine, campaign->target_runtime.config.helpers, error))
        return EXIT_COULD_NOT_TEST;
    if (!prepare_corpus(&fuzzing, error))
        return EXIT_BAD_INPUT;
    if (!make_state(&fuzzing, error))
        return EXIT_COULD_NOT_TEST;
    fuzzing.engine = (struct engine_setting){.engine = options->engine,
                                             .state = fuzzing.state,
                                             .state_file = fuzzing.state_file,
                                             .scratch = campaign->run.scratch,
                                             .soft = campaign->options->soft,
                                             .inject = campaign->options->inject,
                                             .corpus = fuzzing.corpus,
                                             .minimized = fuzzing.minimized,
                                             .launcher = &campaign_worker_settings(campaign)->launcher};
    campaign_name_soft_shared(campaign, fuzzing.engine.soft_shared, sizeof fuzzing.engine.soft_shared);
    fuzzing.triage = (struct fuzz_triage){
        .campaign = campaign, .state = fuzzing.state, .never_steers = options->engine == ENGINE_MEASURE};
    fuzzing.slots = options->jobs;
    if (engine_steps_aside(&fuzzing.engine)) {
        fuzzing.slots *= FUZZ_SLOTS_PER_JOB;
        fuzzing.triage.meanwhile = keep_jobs_going;
        fuzzing.triage.context = &fuzzing;
    }
    fuzz_triage_begin(&fuzzing.triage);
    take_up(&fuzzing, json_object_get(campaign->run.former, "fuzz"));
    note_figures(&fuzzing);
    char flags[96];
    TEXT_SET(flags, "--engine %s --target %s --jobs %u", engine_name(options->engine), options->target->name,
             options->jobs);
    if (options->engine != ENGINE_MEASURE)
        campaign_announce(campaign, "Fuzzing", flags);
    keep_running(&fuzzing);
    check_work(&fuzzing);
    fuzz_triage_free(&fuzzing.triage);
    munmap(fuzzing.state, sizeof *fuzzing.state);
    return EXIT_NOTHING_NEW;
}
