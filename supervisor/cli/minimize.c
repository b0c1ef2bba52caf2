#include "supervisor/campaign/minimize.h"
#include "collector/json.h"
#include "lib/base/file.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/program_output.h"
#include "supervisor/cli/source.h"

#include <string.h>

enum { MOST_CLEAN_RUNS = 500 };

/* Each smaller program replaces the output. */
static bool check_output(const char *output, const char *input, struct error *error) {
    if (!output || strcmp(output, "-") == 0)
        return error_set(error, "give -o a file for the smaller program");
    return program_output_check(output, input, error);
}

/* A worker that shows the same failure gives it another signature than a log or a command does. */
static bool has_other_signature(const json_t *finding) {
    return json_object_get(finding, "trace") || json_get_flag(finding, "in_command");
}

static enum exit_status minimize(struct options *options, const struct source *source, struct error *error) {
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    options_allow_safe_classes(options);
    options_settle_chaos(options, 1);
    struct minimize_request request = {
        .options = &options->campaign,
        .input = source->name,
        .output = options->output,
        .text = &source->text,
        .program = &source->program,
        .finding = options->finding || !source->finding ? options->finding : json_get_text(source->finding, "id"),
        .logged = !options->finding && has_other_signature(source->finding) ? source->finding : NULL,
        .jobs = options->fuzz.jobs,
        .most_clean_runs = options_given(options, "time") ? 0 : MOST_CLEAN_RUNS,
    };
    struct text report = {0};
    status = minimize_run(&request, options->json, &report, error);
    fputs(report.length && !options->json ? "\n" : "", stderr);
    fputs(text_string(&report), stdout);
    text_free(&report);
    return status;
}

enum exit_status command_minimize(struct options *options, struct error *error) {
    struct source source;
    bool good = source_read(&source, options, error) && check_output(options->output, source.name, error);
    enum exit_status status = good ? minimize(options, &source, error) : EXIT_BAD_INPUT;
    source_free(&source);
    return status;
}
