/* GoogleTest's lines, most of which cmocka prints too. A test's own output may stand before any of them. */
#include "collector/findings/suite_reader.h"

/* A check that failed between two tests was in the set-up of a suite, or in the like. */
static void read_start(struct suite *suite, const struct log_span *groups) {
    if (suite->unnamed.checks.count)
        suite_move_checks(suite, &suite->unnamed, suite_select(suite, log_span_of("")));
    suite_select(suite, groups[1])->is_running = true;
}

/* With --gtest_brief no start is printed, so the test is named only after its checks. */
static void read_check(struct suite *suite, const struct log_span *groups) {
    struct suite_test *test = suite_test_at(suite, suite->current);
    suite_add_check(suite, test && test->is_running ? test : &suite->unnamed, groups[1]);
}

static void read_result(struct suite *suite, const struct log_span *groups) {
    struct suite_test *test = suite_select(suite, groups[2]);
    bool has_failed = log_span_is(groups[1], "FAILED");
    if (has_failed && test->result != SUITE_FAILED)
        suite_move_checks(suite, &suite->unnamed, test);
    suite_end_test(suite, test,
                   has_failed                     ? SUITE_FAILED
                   : log_span_is(groups[1], "OK") ? SUITE_PASSED
                                                  : SUITE_SKIPPED);
}

static void read_totals(struct suite *suite, const struct log_span *groups) {
    suite_note_totals(suite, !log_span_is(groups[1], "0"), 0);
}

static const struct suite_rule rules[] = {
    {"[ RUN      ] ", "\\[ RUN      \\] (\\S+)", read_start},
    {": Failure", "(?:([\\w.+-]+:\\d+)|unknown file): Failure$", read_check},
    {"error: Failure!", "([\\w.+-]+:\\d+): error: Failure!", read_check},
    {" ] ", "\\[ +(OK|FAILED|SKIPPED) +\\] (?!\\d+ test)([^ ,]*[^ ,:])(?:[ ,]|$)", read_result},
    {"[  PASSED  ] ", "\\[  PASSED  \\] (\\d+) test", read_totals},
    {"] ", "^\\[[-=]{10}\\] "},
    {0},
};

bool suite_read_googletest(struct suite *suite, const char *line) {
    return suite_apply(suite, rules, line);
}
