#include "supervisor/verdict/verdict.h"
#include "lib/base/file.h"
#include "lib/locate/locate.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"
#include "supervisor/verdict/verdict_report.h"

#include <string.h>

static const char *const file_names[] = {
    [REPORT_TEXT] = "verdict.txt", [REPORT_JSON] = "verdict.json", [REPORT_JUNIT] = "junit.xml"};

static bool has_part(const struct options *options, enum release_part part) {
    return options->parts & 1U << part;
}

static bool check_usage(struct options *options, struct error *error) {
    static const char *const soak_options[] = {"time", "runs", "profile", "threads", "seed", "ops"};
    bool names_cases = options->operand_count > SIDES;
    if (options->operand_count < SIDES)
        return error_set(error, "verdict needs two runtimes, OLD and NEW: see 'hipshake verdict --help'");
    if (!options->parts)
        options->parts = names_cases ? 1U << PART_CASES : (1U << PARTS) - 1;
    if (names_cases && !has_part(options, PART_CASES))
        return error_set(error, "cases are named, but that part is left out: add --only cases");
    if (options->fuzz.corpus && !has_part(options, PART_CORPUS))
        return error_set(error, "--corpus is given, but that part is left out: add --only corpus");
    for (size_t i = 0; i < COUNT_OF(soak_options); i++)
        if (options_given(options, soak_options[i]) && !has_part(options, PART_SOAK))
            return error_set(error, "--%s is for the soak, but that part is left out: add --only soak",
                             soak_options[i]);
    return true;
}

static bool check_machine(const struct options *options, struct error *error) {
    const struct campaign_options *campaign = &options->campaign;
    char path[PATH_MAX];
    bool is_hardware = backend_get(campaign->backend)->is_hardware;
    if (!is_hardware && (campaign->device || campaign->kernel_log))
        return error_set(error, "--device and --kernel-log are for a real GPU");
    if (is_hardware && options_given(options, "only") && has_part(options, PART_CORPUS) && !options->fuzz.corpus)
        return error_set(error,
                         "the shipped corpus can fault a real GPU: give your own with --corpus, or use --backend soft");
    for (enum side side = 0; side < SIDES; side++)
        if (!locate_runtime(campaign->backend, options->operands[side], path, error))
            return false;
    return true;
}

/* A program's name is its path from `shown` bytes on, which is the same on every machine. On `soft`, a program that
 * asks for no machine gets two GPUs, so that none of its calls is skipped. */
static bool add_folder(struct cases *cases, const struct options *options, char *path, size_t shown,
                       struct error *error) {
    struct sources sources = {0};
    bool good = sources_add_path(&sources, path, error);
    for (size_t i = 0; good && i < sources.list.count; i++) {
        const struct source *source = &sources.list.items[i];
        const char *name = source->name + shown + strspn(source->name + shown, "/");
        good = cases_add_text(cases, *name ? name : basename(source->name), &source->text, CASE_FROM_CORPUS, error);
        struct conform_case *item = &cases->list.items[cases->list.count - 1];
        if (!item->devices && !options->campaign.soft && !backend_get(options->campaign.backend)->is_hardware)
            item->devices = DEVICES_TWO;
    }
    sources_free(&sources);
    return good;
}

static bool add_corpus(struct cases *cases, const struct options *options, struct error *error) {
    static const char *const shipped[] = {"defects", "fuzz"};
    char path[PATH_MAX];
    if (options->fuzz.corpus) {
        TEXT_SET(path, "%s", options->fuzz.corpus);
        return add_folder(cases, options, path, strlen(path), error);
    }
    if (backend_get(options->campaign.backend)->is_hardware) {
        fputs("The shipped corpus is left out, because it can fault a real GPU.\n", stderr);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(shipped); i++)
        if (!locate_corpus(shipped[i], path, error) ||
            !add_folder(cases, options, path, strlen(path) - strlen(shipped[i]), error))
            return false;
    return true;
}

static bool read_programs(struct cases *cases, const struct options *options, struct error *error) {
    bool good = !has_part(options, PART_CASES) || options->operand_count > SIDES || cases_add(cases, NULL, error);
    for (int i = SIDES; good && i < options->operand_count; i++)
        good = cases_add(cases, options->operands[i], error);
    return good && (!has_part(options, PART_CORPUS) || add_corpus(cases, options, error));
}

static bool claim_folder(struct folder *folder, const char *out, struct error *error) {
    char path[PATH_MAX];
    for (size_t i = 0; out && i <= COUNT_OF(file_names); i++) {
        TEXT_SET(path, "%s/%s", out, i < COUNT_OF(file_names) ? file_names[i] : "1.prog");
        if (file_exists(path))
            return error_set(error, "%s exists already: give --out another folder", path);
    }
    return folder_claim(folder, out, error);
}

static enum exit_status publish(const json_t *verdict, const char *folder, enum report_format shown,
                                struct error *error) {
    enum exit_status status = verdict_status(verdict, error);
    for (enum report_format format = 0; format < COUNT_OF(file_names); format++) {
        char path[PATH_MAX];
        struct text text = {0};
        verdict_print(verdict, format, &text);
        if (format == shown)
            fputs(text_string(&text), stdout);
        TEXT_SET(path, "%s/%s", folder, file_names[format]);
        if (!file_write(path, text.bytes, text.length, error) && !status)
            status = EXIT_COULD_NOT_TEST;
        text_free(&text);
    }
    return status;
}

static enum exit_status run(const struct options *options, const struct cases *cases, struct error *error) {
    struct folder folder = {0};
    if (!claim_folder(&folder, options->campaign.out, error))
        return EXIT_BAD_INPUT;
    struct verdict_request request = {.options = &options->campaign,
                                      .runtimes = {options->operands[SIDE_OLD], options->operands[SIDE_NEW]},
                                      .cases = cases,
                                      .soaks = has_part(options, PART_SOAK),
                                      .folder = folder.path};
    json_t *verdict = verdict_run(&request, error);
    enum exit_status status = verdict ? publish(verdict, folder.path, options->format, error) : EXIT_COULD_NOT_TEST;
    /* It is no run folder, so the claim goes. The folder stays unless it is empty. */
    folder_give_back(&folder);
    json_decref(verdict);
    return status;
}

enum exit_status command_verdict(struct options *options, struct error *error) {
    if (!check_usage(options, error))
        return EXIT_BAD_INPUT;
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    struct cases cases = {0};
    bool good = check_machine(options, error) && read_programs(&cases, options, error);
    status = good ? run(options, &cases, error) : EXIT_BAD_INPUT;
    cases_free(&cases);
    return status;
}
