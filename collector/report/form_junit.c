/* A run as JUnit XML. CI systems keep a history under each case's class and name, so those never change. */
#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/report/junit_suite.h"

#include <string.h>

/* The first case carries the run's time, since some readers add up the cases and ignore the suite's. */
static void add_checks(struct junit *suite) {
    for (const struct facts_check *check = facts_checks; check < facts_checks + FACTS_CHECKS; check++) {
        if (!check->applies(suite->summary))
            continue;
        struct text problem = {0};
        check->print_problem(suite->summary, &problem);
        junit_add_case(suite, (struct test_case){"run", check->name, problem.length ? VERDICT_ERROR : VERDICT_PASS,
                                                 "hipshake", text_string(&problem),
                                                 .seconds = suite->total ? 0 : junit_seconds(suite->summary)});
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
    junit_add_case(suite,
                   (struct test_case){"run", "unsupported features", VERDICT_SKIP, .message = text_string(&message)});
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
    junit_add_case(suite, (struct test_case){"program", program_name(facts_text_or(program, "file", "?")),
                                             facts_program_verdict(suite->summary, program),
                                             json_get_text(program, "outcome"), text_string(&outcome)});
    text_free(&outcome);
}

static void add_test(struct junit *suite, const json_t *test) {
    struct text rate = {0};
    text_print(&rate, "The test ");
    facts_print_test_rate(test, &rate);
    junit_add_case(suite, (struct test_case){"test", facts_text_or(test, "name", "?"),
                                             facts_test_verdict(suite->summary, test), "test", text_string(&rate),
                                             .keeps_message = true});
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
    junit_add_case(suite,
                   (struct test_case){"finding", text_string(&name), known ? VERDICT_SKIP : VERDICT_FAILURE,
                                      json_get_text(finding, "kind"), text_string(&message), text_string(&body)});
    text_free(&name);
    text_free(&message);
    text_free(&body);
}

void form_print_junit(const json_t *summary, struct text *text) {
    struct junit suite = {.summary = summary};
    add_checks(&suite);
    add_unsupported(&suite);
    JSON_EACH (program, json_object_get(summary, "programs"))
        add_program(&suite, program);
    JSON_EACH (test, json_object_get(summary, "tests"))
        add_test(&suite, test);
    JSON_EACH (finding, json_object_get(summary, "findings"))
        add_finding(&suite, finding);
    struct facts properties = {0};
    struct text output = {0};
    facts_of_environment(summary, &properties);
    form_print_run(summary, &output);
    junit_finish(&suite, &properties, text_string(&output), text);
    facts_free(&properties);
    text_free(&output);
}
