#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/report/facts.h"
#include "collector/run/environment.h"
#include "collector/run/replay_flags.h"
#include "collector/triage/recognise.h"
#include "lib/base/file.h"
#include "repro/bundle/issue.h"
#include "repro/bundle/packing.h"
#include "repro/bundle/record.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_RUNS = 100 };
#define DEFAULT_RERUN_TIME (120 * SECOND)

struct job {
    struct options *options;
    struct packing packing;
    char library[PATH_MAX]; /* the runtime that the reruns used, or empty before the first */
    struct error obstacle;  /* why no more reruns can be made, or empty */
};

/* One series of reruns. The log and the failure rate each get their own, because logging changes the timing. */
struct pass {
    const char *purpose;
    const char *variable; /* or null */
    bool ends_at_hit;
    void (*add)(struct packing *, struct packing_reruns);
};

static const struct pass log_pass = {"log", "AMD_LOG_LEVEL=4", true, packing_add_log};
static const struct pass rate_pass = {"rate", NULL, false, packing_add_rate};

static bool is_from_log(const json_t *finding) {
    return json_object_get(finding, "trace") != NULL;
}

static bool is_sought(const json_t *sought, const struct incident *incident) {
    json_t *finding = json_object();
    json_set_signature(finding, &incident->signature);
    bool is = json_agree_on(sought, finding, "id") || diff_is_only_build(sought, finding) ||
              recognise_hit(sought, &incident->signature, incident->op);
    json_decref(finding);
    return is;
}

/* Whether it showed the finding. */
static bool run_once(struct job *job, struct campaign *campaign) {
    struct trial_result result = {0};
    bool hit = false;
    campaign_run_trial(campaign, &(struct trial_request){.program = &job->packing.text}, &result);
    ARRAY_EACH (finding, result.findings)
        hit |= is_sought(campaign->run.sought, finding);
    if (result.end == TRIAL_END_REFUSED) {
        struct error refusal;
        error_format(&refusal, ISSUE_PROGRAM ":%.700s", result.why);
        campaign_fail(campaign, &refusal);
    }
    trial_result_free(&result);
    return hit;
}

static void run_many(struct job *job, const struct pass *pass, struct campaign *campaign) {
    bool is_timed = !options_given(job->options, "runs");
    uint64_t most = is_timed ? DEFAULT_RUNS : job->options->campaign.runs, began = clock_now();
    campaign_set_workers(campaign, program_process_count(&job->packing.program));
    campaign_use_whole_programs(campaign, "run");
    campaign_refuse_worse_than(campaign, CLASS_UNDEFINED);
    campaign->run.sought = record_finding(job->packing.record);
    fprintf(stderr, "Rerunning for the %s, up to %s.\n", pass->purpose, facts_amount(most, "time").text);
    for (uint64_t i = 0; i < most && !campaign_is_over(campaign); i++)
        if ((run_once(job, campaign) && pass->ends_at_hit) || (is_timed && clock_now() - began > DEFAULT_RERUN_TIME))
            break;
}

static void run_pass(struct job *job, const struct pass *pass, struct campaign *campaign) {
    struct error error;
    run_many(job, pass, campaign);
    campaign_finish(campaign, &error);
    uint64_t runs = campaign->run.of_programs.counted;
    if (campaign->run.stopped)
        error_format(&job->obstacle, "the reruns stopped (%s)", campaign->run.stopped);
    else if (!runs)
        error_format(&job->obstacle, "no rerun ran to its end (%s)",
                     *error.message ? error.message : "each was cut short");
    if (runs) {
        TEXT_SET(job->library, "%s", campaign->target_runtime.config.library);
        pass->add(&job->packing, (struct packing_reruns){campaign->summary, runs});
    }
    if (*job->obstacle.message)
        packing_lack(&job->packing, runs ? "Fewer reruns for the %s: %s." : "No fresh %s: %s.", pass->purpose,
                     job->obstacle.message);
}

/* Reruns on another build of the runtime say nothing about the run's build, so they need --runtime. */
static bool is_the_runs_runtime(struct job *job, const struct campaign *campaign) {
    const json_t *wanted = json_object_get(job->packing.record, "runtime");
    if (job->options->campaign.runtime || is_from_log(record_finding(job->packing.record)) ||
        environment_has_same_runtime(job->packing.record, campaign->run.notes))
        return true;
    return error_set(&job->obstacle,
                     "the run had another build of the runtime (%s) than the one found here (%s). "
                     "--runtime names the one to rerun on",
                     json_get_text(wanted, "version"), campaign->target_runtime.version);
}

static bool open_and_run(struct job *job, const struct pass *pass, const struct campaign_options *options) {
    static struct campaign campaign;
    if (campaign_open(&campaign, options, "replay", 0, &job->obstacle))
        return false;
    *job->obstacle.message = '\0';
    if (!is_the_runs_runtime(job, &campaign)) {
        campaign_abandon(&campaign);
        return false;
    }
    run_pass(job, pass, &campaign);
    campaign_close(&campaign);
    return true;
}

static void rerun(struct job *job, const struct pass *pass) {
    char scratch[PATH_MAX];
    bool ran = !*job->obstacle.message && file_make_scratch(scratch, sizeof scratch, &job->obstacle);
    if (ran) {
        struct campaign_options *options = &job->options->campaign;
        if (pass->variable)
            *ARRAY_PUSH(options->variables) = pass->variable;
        options->out = scratch;
        ran = open_and_run(job, pass, options);
        options->out = NULL;
        options->variables.count -= pass->variable != NULL;
        file_remove_tree(scratch);
    }
    if (!ran)
        packing_lack(&job->packing, "No fresh %s: %s.", pass->purpose, job->obstacle.message);
}

/* A hang on a real GPU ends all reruns. The log comes first, since it is the better use of a single failure. */
static void rerun_all(struct job *job) {
    struct options *options = job->options;
    options_allow_safe_classes(options);
    unsetenv("AMD_LOG_LEVEL_FILE");
    unsetenv("AMD_LOG_MASK");
    if (backend_get(options->campaign.backend)->is_cuda)
        packing_lack(&job->packing, "No fresh log: AMD_LOG_LEVEL means nothing to CUDA.");
    else
        rerun(job, &log_pass);
    rerun(job, &rate_pass);
}

static void print_json(const struct job *job, struct text *text) {
    json_t *result = json_pack("{siss}", "format", 1, "id", json_get_text(record_finding(job->packing.record), "id"));
    json_set_text(result, "file", job->options->output);
    json_object_update(result, json_object_get(job->packing.record, "bundle"));
    json_object_set(result, "run_rate", json_object_get(record_finding(job->packing.record), "rate"));
    ARRAY_EACH (member, job->packing.bundle.members)
        json_include_text(json_need_array(result, "members"), member->name);
    json_print(result, text);
    json_decref(result);
}

static void print_text(const struct job *job, struct text *text) {
    const json_t *notes = json_object_get(job->packing.record, "bundle");
    text_print(text, "%s\n", json_get_text(notes, "title"));
    issue_print_rates(job->packing.record, text);
    JSON_EACH (lack, json_object_get(notes, "missing"))
        text_print(text, "%s\n", json_string_value(lack));
    text_print(text, "Wrote ");
    text_add_printable(text, job->options->output, strlen(job->options->output));
    text_print(text, ". Its " ISSUE_TEXT " is the text for the report. Read its files before you post them.\n");
}

/* A log may come from any machine, so its program is rerun only where the user says. */
static bool asks_for_reruns(const struct options *options) {
    const struct campaign_options *campaign = &options->campaign;
    return options_given(options, "backend") || options_given(options, "runs") || campaign->runtime || campaign->soft ||
           campaign->inject;
}

static bool write_bundle(struct job *job, const struct source *source, struct error *error) {
    struct text packed = {0}, report = {0};
    if (source_has_program(source) && is_from_log(source->finding) && !asks_for_reruns(job->options))
        packing_lack(&job->packing, "No fresh rate or log: the program was imported from a log, and was not rerun. "
                                    "--backend or --runtime says where to rerun it.");
    else if (source_has_program(source) && !job->options->program && !recognise_is_possible(source->finding))
        packing_lack(&job->packing, "No fresh rate or log: the command failed outside the calls that its program has.");
    else if (source_has_program(source))
        rerun_all(job);
    else
        packing_lack(&job->packing, "No program, C file, fresh rate or fresh log: %s.",
                     json_get_flag(source->finding, "evidence_left_out")
                         ? ISSUE_NO_ROOM
                         : "the finding comes from a log, or from the user's own command");
    packing_add_machine(&job->packing, source->summary, source->finding, *job->library ? job->library : NULL);
    bool done = packing_finish(&job->packing, job->options->campaign.hang_after, &packed, error) &&
                file_write(job->options->output, packed.bytes, packed.length, error);
    if (done)
        (job->options->json ? print_json : print_text)(job, &report);
    fputs(text_string(&report), stdout);
    text_free(&packed);
    text_free(&report);
    return done;
}

/* The output is checked before the reruns, which can take minutes. */
static bool check_output(const char *path, struct error *error) {
    char copy[PATH_MAX];
    struct stat status;
    struct text old = {0};
    if (!path)
        return error_set(error, "bundle needs a file to write: add -o FILE.tar.gz");
    TEXT_SET(copy, "%s", path);
    if (path[strlen(path) - 1] == '/' || access(dirname(copy), W_OK | X_OK) != 0)
        return error_set(error, "cannot write %s: %s", path, strerror(path[strlen(path) - 1] == '/' ? EISDIR : errno));
    if (lstat(path, &status) != 0)
        return errno == ENOENT || error_set(error, "cannot write %s: %s", path, strerror(errno));
    struct bundle bundle = {0};
    bool good = S_ISREG(status.st_mode) && file_read(path, BUNDLE_MOST_PACKED, &old, error) &&
                (!old.length || bundle_unpack(&bundle, &old, error));
    bundle_free(&bundle);
    text_free(&old);
    return good || error_set(error, "%s exists, and is not a bundle: give -o another name", path);
}

/* The reruns must use the finding's backend, since a bundle's title, headings and rates name only one. */
static bool settle_backend(struct options *options, const struct source *source, struct error *error) {
    if (is_from_log(source->finding))
        return !asks_for_reruns(options) || !options_settle_backend(options, error);
    const char *backend = facts_text_or(source->finding, "backend", json_get_text(source->summary, "backend"));
    if (!options_inherit(options, "backend", backend, error) || options_settle_backend(options, error))
        return false;
    return strcmp(backend, backend_name(options->campaign.backend)) == 0 ||
           error_set(error,
                     "the finding is from the backend %s: to report it on another, replay it there with --out, "
                     "and bundle that run",
                     backend);
}

static bool read_input(struct options *options, struct source *source, struct source *given, struct error *error) {
    if (options->operand_count != 2)
        return error_set(error, "bundle needs a run folder and a finding's id: see 'hipshake bundle --help'");
    if (!check_output(options->output, error) || !source_read_finding(source, options, error))
        return false;
    if (source_has_program(source)) {
        bool good = settle_backend(options, source, error) &&
                    (!options->program || source_read_file(given, options->program, error));
        json_t *header = good ? replay_flags_read_header(text_string(&given->text)) : NULL;
        if (header && !json_agree_on(header, source->summary, "replay_flags"))
            source_name_options(given, "a bundle's reruns have the run's options and yours");
        json_decref(header);
        return good;
    }
    return !options->program || error_set(error,
                                          "finding %s has no program for --program to replace: replay yours "
                                          "with --out, and bundle that run",
                                          options->operands[1]);
}

enum exit_status command_bundle(struct options *options, struct error *error) {
    struct source source = {0}, given = {0};
    struct job job = {options};
    bool done =
        read_input(options, &source, &given, error) &&
        packing_open(&job.packing, source.summary, source.finding, source_has_program(&source) ? &source.text : NULL,
                     options->program ? &given.text : NULL, error) &&
        write_bundle(&job, &source, error);
    packing_free(&job.packing);
    source_free(&source);
    source_free(&given);
    return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
