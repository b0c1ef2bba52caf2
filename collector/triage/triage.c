#include "collector/triage/triage.h"

#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/folder.h"
#include "collector/triage/walk.h"
#include "lib/base/file.h"
#include "lib/base/units.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

json_t *triage_run(const struct triage_request *request) {
    struct triage_tally tally = {.known = request->known,
                                 .complaints = request->complaints,
                                 .evidence = request->evidence,
                                 .choice = request->choice};
    char claim[PATH_MAX];
    TEXT_SET(claim, "%s/summary.json", request->folder ? request->folder : "");
    walk_paths(&tally, request->paths, request->path_count, request->folder ? claim : NULL);
    json_t *summary = tally_finish(&tally);
    known_list_unmatched(request->known, summary);
    json_set_text(summary, "folder", request->folder);
    return summary;
}

bool triage_read_all(const json_t *summary, struct error *error) {
    JSON_EACH (file, json_object_get(summary, "unread"))
        if (!json_get_flag(file, "skipped"))
            return error_set(error, "not every input could be read, so findings may be missing");
    struct text undone = {0};
    facts_print_undone(summary, &undone);
    bool good = !undone.length || error_set(error, "%s", text_string(&undone));
    text_free(&undone);
    return good;
}

static void print_finding(const json_t *finding, struct text *text) {
    static const char *const rows[][2] = {
        {"symptom", "Symptom:"}, {"call", "In flight:"}, {"kernel", "Kernel:"}, {"address", "Address:"}};
    triage_print_line(text, "%s %s", json_get_text(finding, "id"), json_get_text(finding, "title"));
    triage_print_line(text, "Signature: %s: %s", json_get_text(finding, "kind"), json_get_text(finding, "signature"));
    text_print(text, "\nIncidents: %s\n", units_count(json_get_count(finding, "count")).text);
    if (json_get_count(finding, "count") > 1)
        text_print(text, "What follows is from one of them.\n");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (json_object_get(finding, rows[i][0]))
            triage_print_line(text, "%-10s %s", rows[i][1], json_get_text(finding, rows[i][0]));
    triage_print_line(text, "Example:   %s, line %llu", json_get_text(finding, "source"),
                      (unsigned long long)json_get_count(finding, "line"));
    struct facts facts = {0};
    facts_add_row(&facts, "Whose address", json_get_text(json_object_get(finding, "owner"), "text"));
    facts_of_trace(finding, &facts);
    ARRAY_EACH (fact, facts.list)
        triage_print_line(text, "%s", text_string(&fact->text));
    facts_free(&facts);
    const char *excerpt = json_get_text(finding, "excerpt");
    text_print(text, "\n%s%s", excerpt, *excerpt && excerpt[strlen(excerpt) - 1] == '\n' ? "" : "\n");

    text_print(text, "\nTo accept it, add this to a known list:\n");
    known_print_entries(NULL, NULL, finding, text);
}

static bool save_finding(const char *folder, const json_t *finding, struct error *error) {
    char own_folder[PATH_MAX];
    char path[PATH_MAX];
    struct text text = {0};
    TEXT_SET(own_folder, "%s/findings/%s", folder, json_get_text(finding, "id"));
    TEXT_SET(path, "%s/finding.txt", own_folder);
    print_finding(finding, &text);
    bool done = file_make_folder(own_folder, error) && file_write(path, text_string(&text), text.length, error);
    text_free(&text);
    return done;
}

bool triage_save(const char *folder, const json_t *summary, const json_t *evidence, struct error *error) {
    char path[PATH_MAX];
    const char *name;
    json_t *text;
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (!save_finding(folder, finding, error))
            return false;
    json_object_foreach ((json_t *)evidence, name, text) {
        TEXT_SET(path, "%s/%s", folder, name);
        if (!file_write(path, json_string_value(text), json_string_length(text), error))
            return false;
    }
    return folder_write_summary(folder, summary, error);
}

/* A run that was killed before it began leaves an empty summary, and must not pass for a folder of clean logs. */
static bool holds_run(const char *path) {
    char file[PATH_MAX];
    struct stat status;
    TEXT_SET(file, "%s/summary.json", path);
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!status.st_size || folder_is_run(path))
        return true;
    json_t *reformatted = folder_read_summary(path, &(struct error){""});
    bool is_run = reformatted != NULL;
    json_decref(reformatted);
    return is_run;
}

/* The summary is parsed from memory, since it may have come through a pipe, compressed, or as UTF-16. */
static json_t *parse_saved(const char *path, const struct text *saved, struct error *error) {
    json_error_t problem;
    json_t *summary = json_loadb(saved->bytes, saved->length, 0, &problem);
    if (summary && folder_accept_summary(summary, path, error))
        return summary;
    if (!summary)
        error_format(error, "%s: the summary is damaged at line %d: %s", path, problem.line, problem.text);
    json_decref(summary);
    return NULL;
}

json_t *triage_load(char *path, FILE *complaints, bool *triaged, struct error *error) {
    *triaged = false;
    if (holds_run(path))
        return folder_read_summary(path, error);
    struct text saved = {0};
    struct triage_tally tally = {.complaints = complaints, .summary = &saved, .summary_name = path};
    walk_paths(&tally, &path, 1, NULL);
    json_t *summary = tally_finish(&tally);
    *triaged = json_get_count(json_object_get(summary, "inputs"), "bytes") > 0;
    if (*triaged)
        return summary;
    json_decref(summary);
    summary = saved.length ? parse_saved(path, &saved, error) : NULL;
    if (!saved.length)
        error_format(error, "found neither a run nor a log to read in %s", path);
    text_free(&saved);
    return summary;
}

void triage_print_line(struct text *text, const char *format, ...) {
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; (at = strchr(at, '\n'));)
        *at = '?';
    text_add_printable(text, line, strlen(line));
    text_add(text, "\n", 1);
}
