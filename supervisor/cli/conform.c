#include "collector/json.h"
#include "lib/base/file.h"
#include "supervisor/cli/commands.h"
#include "supervisor/conform/column.h"
#include "supervisor/conform/table.h"

static bool add_columns(json_t *table, const struct cases *cases, const struct options *options, struct error *error) {
    char scratch[PATH_MAX];
    struct campaign_options each = options->campaign;
    if (!file_make_scratch(scratch, sizeof scratch, error))
        return false;
    bool good = true;
    for (size_t i = 0; good && (!i || i < options->runtimes.count) && !json_object_get(table, "stopped"); i++) {
        each.runtime = options->runtimes.count ? options->runtimes.items[i] : NULL;
        good = column_add(table, cases, &each, scratch, error);
    }
    file_remove_tree(scratch);
    return good;
}

static enum exit_status status_of(const json_t *table, struct error *error) {
    bool tested = false;
    if (table_count_new(table, "fail"))
        return EXIT_NEW_FINDING;
    JSON_EACH (row, json_object_get(table, "cases"))
        JSON_EACH (result, json_object_get(row, "results"))
            tested |= !json_has_text(result, "outcome", "unsupported");
    if (json_object_get(table, "stopped")) {
        error_format(error, "stopped early, after %s", json_get_text(table, "stopped"));
        return EXIT_COULD_NOT_TEST;
    }
    if (tested && !table_count_new(table, "error"))
        return EXIT_NOTHING_NEW;
    error_format(error,
                 tested ? "some cases could not be run to their end" : "no case is supported, so nothing was tested");
    return EXIT_COULD_NOT_TEST;
}

static enum exit_status run_cases(const struct cases *cases, struct options *options, struct error *error) {
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    if (!backend_get(options->campaign.backend)->is_hardware &&
        (options->campaign.device || options->campaign.kernel_log)) {
        error_format(
            error,
            "--device and --kernel-log are for a real GPU: on soft, each case gets the machine that it asks for");
        return EXIT_BAD_INPUT;
    }
    json_t *table = column_new_table(cases, &options->campaign);
    status = EXIT_COULD_NOT_TEST;
    if (add_columns(table, cases, options, error)) {
        struct text text = {0};
        (options->json ? json_print : table_print)(table, &text);
        fputs(text_string(&text), stdout);
        text_free(&text);
        status = status_of(table, error);
    }
    json_decref(table);
    return status;
}

static enum exit_status run_or_print(const struct cases *cases, struct options *options, struct error *error) {
    if (!options->list && !options->print)
        return run_cases(cases, options, error);
    if (options->json) {
        error_format(error, "--json is for the table, and doesn't go with --list or --print");
        return EXIT_BAD_INPUT;
    }
    if (options->print && cases->list.count != 1) {
        error_format(error, "--print takes one case, such as unmap/twice");
        return EXIT_BAD_INPUT;
    }
    ARRAY_EACH (item, cases->list)
        if (options->print)
            fwrite(text_string(&item->text), 1, item->text.length, stdout);
        else
            puts(item->name);
    return EXIT_NOTHING_NEW;
}

enum exit_status command_conform(struct options *options, struct error *error) {
    struct cases cases = {0};
    bool good = options->operand_count || cases_add(&cases, NULL, error);
    for (int i = 0; good && i < options->operand_count; i++)
        good = cases_add(&cases, options->operands[i], error);
    enum exit_status status = good ? run_or_print(&cases, options, error) : EXIT_BAD_INPUT;
    cases_free(&cases);
    return status;
}
