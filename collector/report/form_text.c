#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/run/folder.h"

#include <string.h>

enum { WIDTH = 100, INDENT = 6, MOST_EVENTS = 10, MOST_TESTS = 30 };

static void print_wrapped(const char *words, int indent, struct text *text) {
    size_t room = (size_t)(WIDTH - indent);
    while (*words) {
        size_t length = strnlen(words, room + 1);
        if (length > room) {
            const char *space = memrchr(words, ' ', room);
            length = space ? (size_t)(space - words) : strcspn(words, " ");
        }
        text_print(text, "%*s%.*s\n", indent, "", (int)length, words);
        words += length + strspn(words + length, " ");
    }
}

void form_print_facts(const struct facts *facts, int indent, struct text *text) {
    ARRAY_EACH (fact, facts->list) {
        if (fact->is_prose)
            print_wrapped(text_string(&fact->text), indent, text);
        else
            text_print(text, "%*s%s\n", indent, "", text_string(&fact->text));
    }
}

void form_print_headline(const json_t *finding, struct text *text) {
    text_print(text, "%-5s %s ", json_get_flag(finding, "known") ? "known" : "NEW", json_get_text(finding, "id"));
    facts_print_title(finding, text);
}

static void print_new_finding(const json_t *summary, const json_t *finding, struct text *text) {
    struct facts facts = {0};
    struct text command = {0};
    form_print_headline(finding, text);
    text_print(text, "\n");
    facts_of_finding(summary, finding, &facts);
    facts_print_replay_command(summary, finding, &command);
    facts_add_row(&facts, "Replay", text_string(&command));
    form_print_facts(&facts, INDENT, text);
    text_print(text, "\n");
    text_free(&command);
    facts_free(&facts);
}

static void print_findings(const json_t *summary, struct text *text) {
    const json_t *findings = json_object_get(summary, "findings");
    JSON_EACH (finding, findings)
        if (!json_get_flag(finding, "known"))
            print_new_finding(summary, finding, text);
    JSON_EACH (finding, findings)
        if (json_get_flag(finding, "known")) {
            form_print_headline(finding, text);
            text_print(text, ", %s\n", facts_amount(json_get_count(finding, "count"), "hit").text);
        }
    if (folder_new_findings(summary) < json_array_size(findings))
        text_print(text, "\n");
}

/* Every test that failed has a line, and the others have one while the list is short. */
static void print_tests(const json_t *summary, struct text *text) {
    json_t *tests = facts_tests_in_order(summary);
    JSON_EACH (test, tests) {
        if (test_index >= MOST_TESTS && !json_get_count(test, "failed")) {
            text_print(text, "%s more tests never failed, and --format html lists them\n",
                       units_count(json_array_size(tests) - test_index).text);
            break;
        }
        text_print(text, "Test %s ", json_get_text(test, "name"));
        facts_print_test_rate(test, text);
        text_print(text, "\n");
    }
    json_decref(tests);
}

static void print_runs(const json_t *summary, struct text *text) {
    JSON_EACH (run, json_object_get(summary, "runs")) {
        text_print(text, "Run ");
        facts_print_run(run, text);
        text_print(text, "\n");
    }
}

static void print_kernel_log(const json_t *summary, struct text *text) {
    const json_t *events = facts_kernel_events(summary);
    size_t before = text->length;
    facts_print_kernel_log(summary, text);
    if (text->length > before)
        text_print(text, "\n");
    for (size_t i = 0; i < json_array_size(events) && i < MOST_EVENTS; i++) {
        const json_t *event = json_array_get(events, i);
        text_print(text, "  ");
        if (json_object_get(event, "seconds"))
            text_print(text, "at %s, ", facts_seconds(event).text);
        text_print(text, "%s: ", facts_event_owner(event));
        facts_print_event(event, text);
        text_print(text, "\n");
    }
    if (json_array_size(events) > MOST_EVENTS)
        text_print(text, "  and %s more, which --format json lists\n",
                   units_count(json_array_size(events) - MOST_EVENTS).text);
}

void form_print_run(const json_t *summary, struct text *text) {
    struct facts facts = {0};
    facts_print_runtime(summary, text);
    text_print(text, "\n");
    facts_of_work(summary, &facts);
    facts_of_remarks(summary, &facts);
    facts_of_problems(summary, &facts);
    form_print_facts(&facts, 0, text);
    facts_free(&facts);
    print_tests(summary, text);
    print_runs(summary, text);
    print_kernel_log(summary, text);
}

void form_print_text(const json_t *summary, struct text *text) {
    form_print_run(summary, text);
    text_print(text, "\n");
    print_findings(summary, text);
    facts_print_tally(summary, text);
    text_print(text, ".");
    if (*json_get_text(summary, "folder"))
        text_print(text, " Run folder: %s", json_get_text(summary, "folder"));
    text_print(text, "\n");
}
