#include "collector/coverage/result.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "lib/base/file.h"
#include "lib/locate/locate.h"
#include "supervisor/cli/commands.h"
#include "supervisor/fuzz/measure.h"

#include <string.h>

/* Every operand is read before any program runs. `name` gets those that are programs. */
static bool read_operands(const struct options *options, struct united *united, struct measured_corpus *corpus,
                          struct text *name, struct error *error) {
    static const char *const for_programs[] = {"backend", "device",          "soft", "vram", "hang-after",
                                               "class",   "allow-undefined", "time", "out"};
    if (!options->operand_count)
        return error_set(error, "coverage needs a run folder or programs: see 'hipshake coverage --help'");
    for (char **path = options->operands; path < options->operands + options->operand_count; path++) {
        bool is_run = folder_has_summary(*path);
        if (!is_run && folder_is_run(*path))
            return error_set(error, "%s is only the summary of a run: give the whole run folder", *path);
        if (is_run ? !united_add(united, *path, *path, error) : !measure_add(corpus, *path, error))
            return false;
        if (!is_run)
            text_print(name, "%s%s", name->length ? ", " : "", *path);
    }
    for (size_t i = 0; i < COUNT_OF(for_programs) && !corpus->programs.count; i++)
        if (options_given(options, for_programs[i]))
            return error_set(error, "--%s is for running programs, and only run folders were given", for_programs[i]);
    return corpus->programs.count || united->first ||
           error_set(error,
                     "nothing ran on a runtime there, so there is no coverage: give a run of soak, fuzz or replay");
}

static void remark_on_corpus(struct united *united, const struct measured_corpus *corpus, const json_t *summary) {
    size_t for_workers = measure_count_for_workers(corpus),
           findings = json_array_size(json_object_get(summary, "findings"));
    uint64_t given_up = json_get_count(json_object_get(summary, "fuzz"), "given_up");
    if (corpus->left_out)
        united_remark(united, "It left out %s with no program in it. The first is %s.",
                      facts_amount(corpus->left_out, "file").text, corpus->first_left_out.message);
    if (for_workers)
        united_remark(united,
                      "Blocks were not measured in %s, for being too long, or having several processes or a kill.",
                      facts_amount(for_workers, "program").text);
    if (given_up)
        united_remark(united, "%s took too long, or could not go on.", facts_amount(given_up, "program").text);
    if (findings)
        united_remark(united, "The programs had %s, and each counts up to its failure. --out keeps the evidence.",
                      facts_amount(findings, "finding").text);
}

/* The programs' findings don't count in the status. */
static enum exit_status run_corpus(struct options *options, const struct measured_corpus *corpus, const char *name,
                                   struct united *united, struct error *error) {
    static struct campaign campaign;
    enum exit_status status = campaign_open(&campaign, &options->campaign, "fuzz", 0, error);
    if (status)
        return status == EXIT_BAD_INPUT ? status : EXIT_COULD_NOT_TEST;
    status = measure_run(&campaign, corpus, error);
    if (status) {
        campaign_abandon(&campaign);
        return status;
    }
    campaign_finish(&campaign, error);
    if (campaign_is_over(&campaign) || campaign.run.outcomes[OUTCOME_HARNESS_ERROR]) {
        error_format(error, "not every program has run: %.900s",
                     campaign.run.stopped ?: campaign.run.first_details[OUTCOME_HARNESS_ERROR]);
        status = EXIT_COULD_NOT_TEST;
    } else if (!united_add(united, campaign.run.folder.path, name, error)) {
        status = EXIT_BAD_INPUT;
    }
    remark_on_corpus(united, corpus, campaign.summary);
    campaign_close(&campaign);
    return status;
}

static enum exit_status add_corpus(struct options *options, const struct measured_corpus *corpus, const char *name,
                                   struct united *united, struct error *error) {
    static char scratch[PATH_MAX], out[PATH_MAX];
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    fuzz_settle_defaults(options);
    bool keeps_run = options->campaign.out != NULL;
    if (!keeps_run && !file_make_scratch(scratch, sizeof scratch, error))
        return EXIT_COULD_NOT_TEST;
    TEXT_SET(out, "%s/run", scratch);
    options->campaign.out = options->campaign.out ?: out;
    status = run_corpus(options, corpus, name, united, error);
    if (!keeps_run)
        file_remove_tree(scratch);
    return status;
}

static bool find_runtime(const struct options *options, struct united *united, struct error *error) {
    static char path[PATH_MAX];
    if (!options->campaign.runtime)
        return true;
    united->runtime = path;
    return locate_runtime(json_has_text(united->first, "backend", "cuda") ? BACKEND_CUDA : BACKEND_HIP,
                          options->campaign.runtime, path, error);
}

static bool print_lines_of(const struct united *united, enum fuzz_library library, struct text *text,
                           struct error *error) {
    const struct coverage_blocks *blocks = &united->coverage.libraries[library];
    const char *name = coverage_libraries[library].name;
    if (!blocks->list.count)
        return error_set(error, "no run says which blocks of %s it reached. A run of fuzz does, and so does a corpus",
                         name);
    struct symbols *symbols = united_open_library(united, library, error);
    bool done =
        symbols &&
        (lcov_print(symbols, blocks, text) ||
         error_set(error, "this build of %s has no line tables. Install its debug file, or build it with -g", name));
    symbols_close(symbols);
    return done;
}

/* One library with line tables is enough. */
static bool print_lcov(const struct united *united, struct text *text, struct error *error) {
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        struct error problem;
        if (print_lines_of(united, library, text, &problem))
            continue;
        struct text message = {0};
        text_add_printable(&message, problem.message, strlen(problem.message));
        fprintf(stderr, "hipshake: %s.\n", text_string(&message));
        text_free(&message);
    }
    return text->length || error_set(error, "there is nothing to write as lcov: choose another --format");
}

static enum exit_status report(const struct options *options, struct united *united, struct error *error) {
    static const enum exit_status statuses[] = {
        [FLOORS_MET] = EXIT_NOTHING_NEW, [FLOORS_MISSED] = EXIT_NEW_FINDING, [FLOORS_UNMEASURED] = EXIT_COULD_NOT_TEST};
    struct text text = {0}, why = {0};
    json_t *result = result_make(united, &options->floors);
    enum exit_status status = statuses[result_judge(result, &why)];
    *error->message = '\0';
    if (!options->lcov)
        result_print(result, options->format, &text);
    else if (!print_lcov(united, &text, error))
        status = EXIT_COULD_NOT_TEST;
    fputs(text_string(&text), stdout);
    if (why.length && (options->lcov || options->format != REPORT_TEXT))
        fprintf(stderr, "hipshake: %s\n", text_string(&why));
    json_decref(result);
    text_free(&text);
    text_free(&why);
    return status;
}

enum exit_status command_coverage(struct options *options, struct error *error) {
    static struct united united;
    struct measured_corpus corpus = {0};
    struct text name = {0};
    enum exit_status status =
        read_operands(options, &united, &corpus, &name, error) ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
    if (!status && corpus.programs.count)
        status = add_corpus(options, &corpus, text_string(&name), &united, error);
    if (!status)
        status = find_runtime(options, &united, error) ? report(options, &united, error) : EXIT_BAD_INPUT;
    text_free(&name);
    measure_free(&corpus);
    united_free(&united);
    return status;
}
