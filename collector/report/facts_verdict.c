#include "collector/folder.h"
#include "collector/json.h"
#include "collector/report/facts.h"

static bool always(const json_t *summary) {
    (void)summary;
    return true;
}

static bool ran_workers(const json_t *summary) {
    return !json_has_text(summary, "command", "triage");
}

static bool read_logs(const json_t *summary) {
    return !ran_workers(summary) || json_object_get(summary, "inputs") || json_object_get(summary, "unread");
}

static bool is_unfinished(const json_t *run) {
    return json_object_get(run, "complete") && !json_get_flag(run, "complete");
}

static void print_unfinished(const json_t *summary, struct text *text) {
    size_t unfinished = 0;
    JSON_EACH (run, json_object_get(summary, "runs"))
        unfinished += is_unfinished(run);
    if (unfinished)
        text_print(text, "%s did not finish, so this is only a part of the results.",
                   facts_amount(unfinished, "run").text);
    else if (is_unfinished(summary))
        text_print(text, "The run did not finish: it was killed, or is still going. These are its results so far.");
}

static void print_untested(const json_t *summary, struct text *text) {
    if (*json_get_text(summary, "could_not_test"))
        text_print(text, "Not a full test: %s", json_get_text(summary, "could_not_test"));
}

static void print_harness_errors(const json_t *summary, struct text *text) {
    uint64_t count = json_get_count(json_object_get(summary, "endings"), "harness_error");
    const char *first = json_get_text(summary, "harness_error");
    if (!count && !*first)
        return;
    text_print(text, "Errors of hipshake's own, which are not findings: %s (see %serrors/).",
               units_count(count ? count : 1).text, json_object_get(summary, "runs") ? "runs/*/" : "");
    if (*first)
        text_print(text, " The first:\n  %s", first);
}

static void print_unread(const json_t *summary, struct text *text) {
    enum { MOST = 20 };
    struct text list = {0};
    size_t count = 0;
    JSON_EACH (file, json_object_get(summary, "unread"))
        if (!json_get_flag(file, "skipped") && count++ < MOST)
            text_print(&list, "\n  %s: %s", json_get_text(file, "path"), json_get_text(file, "problem"));
    if (count)
        text_print(text, "%s could not be read to the end:%s", facts_amount(count, "file").text, text_string(&list));
    if (count > MOST)
        text_print(text, "\n  and %s more, which --format json lists", units_count(count - MOST).text);
    text_free(&list);
}

const struct facts_check facts_checks[FACTS_CHECKS] = {
    {"finished", always, print_unfinished},
    {"no harness error", ran_workers, print_harness_errors},
    {"read every input", read_logs, print_unread},
    {"could test", always, print_untested},
};

void facts_of_problems(const json_t *summary, struct facts *facts) {
    struct text problem = {0};
    for (size_t i = 0; i < FACTS_CHECKS; i++) {
        text_clear(&problem);
        if (facts_checks[i].applies(summary))
            facts_checks[i].print_problem(summary, &problem);
        facts_add_row(facts, "Problem", text_string(&problem));
    }
    text_free(&problem);
}

void facts_print_tally(const json_t *summary, struct text *text) {
    size_t fresh = folder_new_findings(summary);
    text_print(text, "%s, %s known", facts_amount(fresh, "new finding").text,
               units_count(json_array_size(json_object_get(summary, "findings")) - fresh).text);
}
