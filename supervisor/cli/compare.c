#include "supervisor/compare/compare.h"
#include "collector/json.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"

#include <string.h>

static bool check_usage(const struct options *options, struct error *error) {
    if (!options->vary == !options->bisect_rate)
        return error_set(error, "give either --vary, such as --vary workers=1,8, or --bisect: see 'hipshake compare "
                                "--help'");
    if (options->operand_count && options->campaign.command)
        return error_set(error, "give a program or a command, and not both");
    if (options->operand_count && !options->campaign.neighbours &&
        (options_given(options, "profile") || options_given(options, "threads")))
        return error_set(error, "--profile and --threads are for generated programs, and a program was given");
    return true;
}

static enum exit_status settle(struct options *options, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    if (arms_need_softgpu(options->vary)) {
        if (options_is_set(options, "backend") && !backend_get(campaign->backend)->takes_injections) {
            error_format(error, "--vary soft and --vary inject work only with --backend soft");
            return EXIT_BAD_INPUT;
        }
        if (!options_inherit(options, "backend", backend_name(BACKEND_SOFT), error))
            return EXIT_BAD_INPUT;
    }
    enum exit_status status = options_settle_backend(options, error);
    if (options->operand_count)
        options_allow_safe_classes(options);
    return status;
}

static int compare(const struct options *options, const struct source *source, struct error *error) {
    const json_t *finding = options->finding ? NULL : source->finding;
    struct compare_request request = {
        .options = &options->campaign,
        .vary = options->vary,
        .bisect_rate = options->bisect_rate,
        .has_workers = options_given(options, "workers"),
        .most_trials = options->campaign.runs,
        .input = source->name,
        .text = options->operand_count ? &source->text : NULL,
        .finding = finding ? json_get_text(finding, "id") : options->finding,
        .fields = json_object_get(finding, "fields"),
        .logged = finding,
    };
    struct text report = {0};
    int status = compare_run(&request, options->json, &report, error);
    fputs(report.length && !options->json ? "\n" : "", stderr);
    fputs(text_string(&report), stdout);
    text_free(&report);
    return status;
}

enum exit_status command_compare(struct options *options, struct error *error) {
    struct source source = {.name = "a generated program"};
    bool good = check_usage(options, error) && (!options->operand_count || source_read(&source, options, error));
    int status = good ? (int)settle(options, error) : EXIT_BAD_INPUT;
    if (!status)
        status = compare(options, &source, error);
    source_free(&source);
    return (enum exit_status)status;
}

bool compare_is_bisection(int count, char **arguments) {
    for (int i = 1; i < count && strcmp(arguments[i], "--") != 0; i++)
        if (strcmp(arguments[i], "--bisect") == 0 || text_starts_with(arguments[i], "--bisect="))
            return strcmp(arguments[0], "compare") == 0;
    return false;
}

int compare_status_for_git(enum exit_status status) {
    if (status == EXIT_BAD_INPUT)
        return EXIT_BISECT_ABORT;
    return status == EXIT_COULD_NOT_TEST ? EXIT_BISECT_SKIP : (int)status;
}
