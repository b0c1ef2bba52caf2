/* One page that needs no other file, runs no script and makes no request. */
#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/report/html.h"
#include "collector/report/markup.h"

static const char *const verdict_classes[VERDICTS] = {"pass", "failure", "error", "skip"};

void html_print_head(const char *title, struct text *text) {
    text_print(text,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-%s'; "
               "base-uri 'none'; form-action 'none'\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
               html_style_hash);
    markup_add(text, "<title>hipshake: ", title, "</title>\n");
    text_print(text, "<style>%s</style></head>\n", html_style);
}

static void print_notices(const json_t *summary, void (*find)(const json_t *, struct facts *), const char *class,
                          struct text *text) {
    struct facts notices = {0};
    find(summary, &notices);
    ARRAY_EACH (notice, notices.list) {
        text_print(text, "<p class=\"notice %s\"><b>%s.</b> ", class, notice->label);
        markup_add(text, "", text_string(&notice->text), "</p>\n");
    }
    facts_free(&notices);
}

static void print_header(const json_t *summary, struct text *text) {
    struct text words = {0};
    text_print(text, "<header class=\"%s\">", verdict_classes[facts_verdict(summary)]);
    markup_add(text, "<p class=\"aside\"><b>hipshake ", json_get_text(summary, "command"), "</b>");
    if (*json_get_text(summary, "started"))
        markup_add(text, " &middot; ", json_get_text(summary, "started"), "");
    if (*json_get_text(summary, "folder"))
        markup_add(text, " &middot; ", json_get_text(summary, "folder"), "");
    facts_print_verdict(summary, &words);
    markup_take(text, "</p><h1>", &words, "</h1>");
    facts_print_runtime(summary, &words);
    markup_take(text, "<p class=\"subject\">", &words, "</p></header>\n");
    print_notices(summary, facts_of_problems, "failure", text);
    print_notices(summary, facts_of_caveats, "error", text);
}

static void print_work(const json_t *summary, struct text *text) {
    struct facts rows = {0};
    struct text kernel_log = {0};
    facts_of_work(summary, &rows);
    facts_add_row(&rows, "Injected", json_get_text(summary, "inject"));
    facts_of_remarks(summary, &rows);
    facts_print_kernel_log(summary, &kernel_log);
    facts_add_row(&rows, "Kernel log", text_string(&kernel_log));
    html_take_rows(&rows, text);
    text_free(&kernel_log);
}

static void print_programs(const json_t *summary, struct text *text) {
    const json_t *programs = json_object_get(summary, "programs");
    if (!json_array_size(programs))
        return;
    text_print(text, "<h2>Programs</h2><table class=\"programs\">\n");
    JSON_EACH (program, programs) {
        const char *verdict = verdict_classes[facts_program_verdict(summary, program)];
        struct text outcome = {0};
        facts_print_outcome(summary, program, &outcome);
        text_print(text, "<tr><td class=\"state\"><span class=\"badge %s\">%s</span>", verdict, verdict);
        markup_take(text, "<td class=\"main\">", &outcome, "\n");
    }
    text_print(text, "</table>\n");
}

static void print_tests(const json_t *summary, struct text *text) {
    json_t *tests = facts_tests_in_order(summary);
    if (json_array_size(tests))
        text_print(text, "<h2>Tests</h2><table class=\"tests\">\n");
    JSON_EACH (test, tests) {
        enum verdict verdict = facts_test_verdict(summary, test);
        const char *class = verdict_classes[verdict];
        struct text rate = {0};
        facts_print_test_rate(test, &rate);
        text_print(text, "<tr><td class=\"state\"><span class=\"badge %s\">%s</span>", class,
                   verdict == VERDICT_SKIP && json_get_count(test, "failed") ? "not new" : class);
        markup_add(text, "<td class=\"main\"><b>", json_get_text(test, "name"), "</b> ");
        markup_take(text, "", &rate, "\n");
    }
    if (json_array_size(tests))
        text_print(text, "</table>\n");
    json_decref(tests);
}

static void print_kernel_events(const json_t *summary, struct text *text) {
    const json_t *events = facts_kernel_events(summary);
    if (!json_array_size(events))
        return;
    text_print(text, "<h2>Kernel log</h2><table class=\"kernel-log\"><thead><tr><th class=\"number\">At<th>Whose"
                     "<th class=\"main\">Event<tbody>\n");
    JSON_EACH (event, events) {
        struct text words = {0};
        facts_print_event(event, &words);
        text_print(text, "<tr><td class=\"number\">%s<td class=\"state\"><span class=\"badge%s\">%s</span>",
                   json_object_get(event, "seconds") ? facts_seconds(event).text : "",
                   json_has_text(event, "whose", "ours") ? " failure" : "", facts_event_owner(event));
        markup_take(text, "<td>", &words, "");
        markup_add(text, "<samp>", json_get_text(event, "message"), "</samp>\n");
    }
    text_print(text, "</table>\n");
}

static void print_environment(const json_t *run, struct text *text) {
    struct facts rows = {0};
    facts_of_environment(run, &rows);
    html_take_rows(&rows, text);
}

static void print_runs(const json_t *runs, struct text *text) {
    if (json_array_size(runs))
        text_print(text, "<h2>Runs</h2>\n");
    JSON_EACH (run, runs) {
        struct text words = {0};
        facts_print_run(run, &words);
        markup_take(text, "<details class=\"more run\"><summary>", &words, "</summary>");
        print_environment(run, text);
        text_print(text, "</details>\n");
    }
}

void form_print_html(const json_t *summary, struct text *text) {
    struct text verdict = {0};
    facts_print_verdict(summary, &verdict);
    html_print_head(text_string(&verdict), text);
    text_free(&verdict);
    text_print(text, "<body><main>\n");
    print_header(summary, text);
    print_work(summary, text);
    print_programs(summary, text);
    html_print_findings(summary, text);
    print_tests(summary, text);
    print_kernel_events(summary, text);
    print_runs(json_object_get(summary, "runs"), text);
    text_print(text, "<h2>Environment</h2>\n");
    print_environment(summary, text);
    text_print(text, "</main></body></html>\n");
}
