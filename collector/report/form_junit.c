/* JUnit XML. CI systems keep a history under each case's class and name, so those never change. */
#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/report/markup.h"
#include "lib/base/clock.h"

#include <string.h>
#include <time.h>

struct junit {
    const json_t *summary;
    struct text cases;
    size_t total, counts[VERDICTS];
    json_t *names; /* how often each has been used */
};

struct test_case {
    const char *class, *name;
    enum verdict verdict;
    const char *type, *message, *body;
    double seconds;
    bool keeps_message; /* as its output, if it passes */
};

/* Some readers drop a case whose name they have seen. */
static void add_name(struct junit *suite, const char *name) {
    json_add_count(suite->names, name, 1);
    markup_add(&suite->cases, " name=\"", name, "");
    if (json_get_count(suite->names, name) > 1)
        text_print(&suite->cases, " (%s)", units_count(json_get_count(suite->names, name)).text);
    text_print(&suite->cases, "\"");
}

static void add_case(struct junit *suite, struct test_case test) {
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

static double seconds_of(const json_t *summary) {
    int64_t time = json_get_seconds(summary, "seconds");
    return time > 0 ? (double)time / SECOND : 0;
}

/* The first case carries the run's time, since some readers add up the cases and ignore the suite's. */
static void add_checks(struct junit *suite) {
    for (const struct facts_check *check = facts_checks; check < facts_checks + FACTS_CHECKS; check++) {
        if (!check->applies(suite->summary))
            continue;
        struct text problem = {0};
        check->print_problem(suite->summary, &problem);
        add_case(suite,
                 (struct test_case){"run", check->name, problem.length ? VERDICT_ERROR : VERDICT_PASS, "hipshake",
                                    text_string(&problem), .seconds = suite->total ? 0 : seconds_of(suite->summary)});
        text_free(&problem);
    }
}

static void add_unsupported(struct junit *suite) {
    const char *features = json_get_text(suite->summary, "unsupported");
    uint64_t calls = json_get_count(json_object_get(suite->summary, "skipped"), "unsupported");
    if (!*features && !calls)
        return;
    struct text message = {0};
    text_print(&message, "Skipped as unsupported: %s", *features ? features : facts_amount(calls, "call").text);
    add_case(suite, (struct test_case){"run", "unsupported features", VERDICT_SKIP, .message = text_string(&message)});
    text_free(&message);
}

/* The rest of a path differs from one CI machine to the next. A finding's program is told apart by its folder. */
static const char *program_name(const char *path) {
    const char *slash = strrchr(path, '/');
    if (slash && strcmp(slash, "/program.prog") == 0)
        slash = memrchr(path, '/', (size_t)(slash - path));
    return slash ? slash + 1 : path;
}

static void add_program(struct junit *suite, const json_t *program) {
    struct text outcome = {0};
    facts_print_outcome(suite->summary, program, &outcome);
    add_case(suite, (struct test_case){"program", program_name(facts_text_or(program, "file", "?")),
                                       facts_program_verdict(suite->summary, program),
                                       json_get_text(program, "outcome"), text_string(&outcome)});
    text_free(&outcome);
}

static void add_test(struct junit *suite, const json_t *test) {
    struct text rate = {0};
    text_print(&rate, "The test ");
    facts_print_test_rate(test, &rate);
    add_case(suite,
             (struct test_case){"test", facts_text_or(test, "name", "?"), facts_test_verdict(suite->summary, test),
                                "test", text_string(&rate), .keeps_message = true});
    text_free(&rate);
}

static void print_finding(const json_t *summary, const json_t *finding, struct text *text) {
    struct facts facts = {0};
    struct text command = {0};
    facts_print_title(finding, text);
    text_print(text, "\n");
    facts_print_runtime(summary, text);
    text_print(text, "\n");
    facts_of_finding(summary, finding, &facts);
    facts_print_replay_command(summary, finding, &command);
    facts_add_row(&facts, "Replay", text_string(&command));
    form_print_facts(&facts, 0, text);
    if (*json_get_text(finding, "excerpt"))
        text_print(text, "\n%s", json_get_text(finding, "excerpt"));
    text_free(&command);
    facts_free(&facts);
}

static void add_finding(struct junit *suite, const json_t *finding) {
    bool known = json_get_flag(finding, "known");
    struct text name = {0};
    struct text message = {0};
    struct text body = {0};
    facts_print_title(finding, &message);
    text_print(&message, " (%s, %s)", known ? "known" : "new",
               facts_amount(json_get_count(finding, "count"), "hit").text);
    facts_print_signature(finding, &name);
    text_print(&name, " [%s]", json_get_text(finding, "id"));
    print_finding(suite->summary, finding, &body);
    add_case(suite, (struct test_case){"finding", text_string(&name), known ? VERDICT_SKIP : VERDICT_FAILURE,
                                       json_get_text(finding, "kind"), text_string(&message), text_string(&body)});
    text_free(&name);
    text_free(&message);
    text_free(&body);
}

static void print_counts(const struct junit *suite, struct text *text) {
    text_print(text, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"", suite->total,
               suite->counts[VERDICT_FAILURE], suite->counts[VERDICT_ERROR], suite->counts[VERDICT_SKIP],
               seconds_of(suite->summary));
}

static void print_properties(const json_t *summary, struct text *text) {
    struct facts rows = {0};
    facts_of_environment(summary, &rows);
    text_print(text, "    <properties>\n");
    ARRAY_EACH (row, rows.list) {
        markup_add(text, "      <property name=\"", row->label, "\"");
        markup_add(text, " value=\"", text_string(&row->text), "\"/>\n");
    }
    text_print(text, "    </properties>\n");
    facts_free(&rows);
}

static void print_suite(const struct junit *suite, struct text *text) {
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
    print_properties(suite->summary, text);
    text_print(text, "%s", text_string(&suite->cases));
    struct text run = {0};
    form_print_run(suite->summary, &run);
    markup_take(text, "    <system-out>", &run, "</system-out>\n  </testsuite>\n</testsuites>\n");
}

void form_print_junit(const json_t *summary, struct text *text) {
    struct junit suite = {.summary = summary, .names = json_object()};
    add_checks(&suite);
    add_unsupported(&suite);
    JSON_EACH (program, json_object_get(summary, "programs"))
        add_program(&suite, program);
    JSON_EACH (test, json_object_get(summary, "tests"))
        add_test(&suite, test);
    JSON_EACH (finding, json_object_get(summary, "findings"))
        add_finding(&suite, finding);
    print_suite(&suite, text);
    text_free(&suite.cases);
    json_decref(suite.names);
}
