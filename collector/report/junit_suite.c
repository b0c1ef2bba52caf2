#include "collector/report/junit_suite.h"

#include "collector/json.h"
#include "collector/report/markup.h"
#include "lib/base/clock.h"

#include <time.h>

/* Some readers drop a case whose name they have seen. */
static void add_name(struct junit *suite, const char *name) {
    suite->names = suite->names ?: json_object();
    json_add_count(suite->names, name, 1);
    markup_add(&suite->cases, " name=\"", name, "");
    if (json_get_count(suite->names, name) > 1)
        text_print(&suite->cases, " (%s)", units_count(json_get_count(suite->names, name)).text);
    text_print(&suite->cases, "\"");
}

void junit_add_case(struct junit *suite, struct test_case test) {
    static const char *const elements[VERDICTS] = {
        [VERDICT_FAILURE] = "failure", [VERDICT_ERROR] = "error", [VERDICT_SKIP] = "skipped"};
    struct text *text = &suite->cases;
    suite->total++;
    suite->counts[test.verdict]++;
    text_print(text, "    <testcase classname=\"hipshake.%s\"", test.class);
    add_name(suite, test.name);
    text_print(text, " time=\"%.3f\"%s>\n", test.seconds,
               test.verdict == VERDICT_PASS && !test.keeps_message ? "/" : "");
    if (test.verdict == VERDICT_PASS && test.keeps_message)
        markup_add(text, "      <system-out>", test.message, "</system-out>\n    </testcase>\n");
    if (test.verdict == VERDICT_PASS)
        return;
    text_print(text, "      <%s", elements[test.verdict]);
    if (test.verdict != VERDICT_SKIP)
        markup_add(text, " type=\"", test.type, "\"");
    markup_add(text, " message=\"", test.message, "\">");
    /* GitLab shows the content, and not the message. */
    markup_add(text, "", test.body ? test.body : test.message, "");
    text_print(text, "</%s>\n    </testcase>\n", elements[test.verdict]);
}

double junit_seconds(const json_t *summary) {
    int64_t time = json_get_seconds(summary, "seconds");
    return time > 0 ? (double)time / SECOND : 0;
}

static void print_counts(const struct junit *suite, struct text *text) {
    text_print(text, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"", suite->total,
               suite->counts[VERDICT_FAILURE], suite->counts[VERDICT_ERROR], suite->counts[VERDICT_SKIP],
               junit_seconds(suite->summary));
}

static void print_properties(const struct facts *rows, struct text *text) {
    text_print(text, "    <properties>\n");
    ARRAY_EACH (row, rows->list) {
        markup_add(text, "      <property name=\"", row->label, "\"");
        markup_add(text, " value=\"", text_string(&row->text), "\"/>\n");
    }
    text_print(text, "    </properties>\n");
}

void junit_finish(struct junit *suite, const struct facts *properties, const char *output, struct text *text) {
    text_print(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hipshake\"");
    print_counts(suite, text);
    markup_add(text, ">\n  <testsuite name=\"hipshake ", facts_text_or(suite->summary, "command", "run"), "\"");
    print_counts(suite, text);
    struct tm started = {0};
    char stamp[32];
    if (strptime(json_get_text(suite->summary, "started"), "%Y-%m-%dT%H:%M:%SZ", &started) &&
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", &started))
        text_print(text, " timestamp=\"%s\"", stamp);
    text_print(text, ">\n");
    print_properties(properties, text);
    text_print(text, "%s", text_string(&suite->cases));
    markup_add(text, "    <system-out>", output, "</system-out>\n  </testsuite>\n</testsuites>\n");
    text_free(&suite->cases);
    json_decref(suite->names);
}
