#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/run/folder.h"
#include "collector/triage/triage.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "supervisor/cli/commands.h"

#include <string.h>

static bool read_list(const char *path, struct text *list, struct known *known, struct error *error) {
    if (!file_exists(path)) {
        text_print(list, "hipshake-known %d\n", KNOWN_FORMAT);
        return true;
    }
    if (!file_read(path, 16 * MIB, list, error) || !known_parse(known, path, text_string(list), list->length, error))
        return false;
    return !memchr(text_string(list), '\0', list->length) ||
           error_set(error, "cannot add to %s, which is UTF-16: save it as UTF-8", path);
}

static bool check_ids(const struct options *options, const json_t *summary, struct error *error) {
    for (int i = 1; i < options->operand_count; i++) {
        json_t *finding;
        if (!folder_find_by_prefix(summary, options->operands[i], &finding, error))
            return false;
        if (!finding)
            return error_set(error, "%s has no finding '%s'", options->operands[0], options->operands[i]);
    }
    return true;
}

static bool is_chosen(const struct options *options, const json_t *finding) {
    for (int i = 1; i < options->operand_count; i++)
        if (text_starts_with(json_get_text(finding, "id"), options->operands[i]))
            return true;
    return options->operand_count == 1 && !json_get_flag(finding, "known");
}

static void print_additions(const struct options *options, const struct known *known, const json_t *summary,
                            struct text *text) {
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        struct text lines = {0};
        if (is_chosen(options, finding))
            known_print_entries(known, summary, finding, &lines);
        if (lines.length) {
            text_print(text, "\n");
            triage_print_line(text, "# %s: %s", json_get_text(finding, "id"), json_get_text(finding, "title"));
            text_add(text, lines.bytes, lines.length);
        }
        text_free(&lines);
    }
}

/* A summary may be anyone's, so its lines are parsed before they are added. The list is written in place,
 * since it may be a symbolic link. */
static bool add_to_list(const char *path, const struct text *list, const struct text *more, struct error *error) {
    struct known parsed = {0};
    bool good = known_parse(&parsed, "the lines to add", more->bytes, more->length, error) &&
                (file_exists(path) || file_create(path, list->bytes, list->length, error)) &&
                file_append(path, more->bytes, more->length, error);
    known_free(&parsed);
    return good;
}

enum exit_status command_accept(struct options *options, struct error *error) {
    if (!options->operand_count || !options->output) {
        error_format(error, "accept needs a run folder, and a known list after --to: see 'hipshake accept --help'");
        return EXIT_BAD_INPUT;
    }
    struct text list = {0}, more = {0};
    struct known known = {0};
    json_t *summary = folder_read_summary(options->operands[0], error);
    bool good = summary && check_ids(options, summary, error) && read_list(options->output, &list, &known, error);
    if (good)
        print_additions(options, &known, summary, &more);
    good = good && (!more.length || add_to_list(options->output, &list, &more, error));
    if (good)
        printf("%s %s%s\n%s", more.length ? "Added to" : "There is nothing to add to", options->output,
               more.length ? ":" : ".", text_string(&more));
    json_decref(summary);
    known_free(&known);
    text_free(&list);
    text_free(&more);
    return good ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
