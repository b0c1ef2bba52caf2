#include "collector/merge/diff.h"
#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/triage/triage.h"
#include "supervisor/cli/commands.h"

#include <string.h>

/* If only a part of the logs can be read, that part is loaded, and `whole` becomes false. */
static struct diff_side load_side(char *path, bool *whole, struct error *error) {
    bool triaged;
    json_t *summary = triage_load(path, stderr, &triaged, error);
    if (triaged && !triage_read_all(summary, error))
        *whole = false;
    return (struct diff_side){path, summary};
}

static bool print_comparison(struct diff_side old, struct diff_side new, bool as_json) {
    json_t *diff = diff_compare(old, new);
    struct text text = {0};
    (as_json ? json_print : diff_print)(diff, &text);
    fputs(text_string(&text), stdout);
    bool fails = diff_fails(diff);
    text_free(&text);
    json_decref(diff);
    return fails;
}

static bool check_operands(const struct options *options, struct error *error) {
    if (options->operand_count != 2)
        return error_set(error, "diff needs OLD and NEW, each a run, a summary or logs: see 'hipshake diff --help'");
    if (strcmp(options->operands[0], "-") == 0 && strcmp(options->operands[1], "-") == 0)
        return error_set(error, "only one of OLD and NEW can be stdin");
    return true;
}

enum exit_status command_diff(struct options *options, struct error *error) {
    if (!check_operands(options, error))
        return EXIT_BAD_INPUT;
    bool whole = true;
    enum exit_status status = EXIT_BAD_INPUT;
    struct diff_side old = load_side(options->operands[0], &whole, error);
    struct diff_side new = old.summary ? load_side(options->operands[1], &whole, error) : (struct diff_side){0};
    if (new.summary && options_given(options, "known")) {
        known_judge_summary(&options->known, old.summary);
        known_judge_summary(&options->known, new.summary);
    }
    if (new.summary && print_comparison(old, new, options->json))
        status = EXIT_NEW_FINDING;
    else if (new.summary && whole)
        status = EXIT_NOTHING_NEW;
    json_decref(old.summary);
    json_decref(new.summary);
    return status;
}
