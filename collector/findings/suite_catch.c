/* The lines of Catch2's console reporter, in versions 2 and 3. It names a test only when it has something to say of it,
 * in a heading between two rules. */
#include "collector/findings/suite_reader.h"

#include <string.h>

enum { NO_TESTS_STATUS = 2, ALL_SKIPPED_STATUS = 4 };

static void read_banner(struct suite *suite, const struct log_span *groups) {
    (void)groups;
    suite->is_catch = true;
    suite->before_catch = suite->tests.count;
}

static void read_rule(struct suite *suite, const struct log_span *groups) {
    (void)groups;
    bool opens = suite->part != CATCH_NAME && suite->part != CATCH_SECTIONS;
    suite->part = opens ? CATCH_NAME : SUITE_PART_NONE;
    if (opens)
        *suite->heading = '\0';
}

/* Dots end a heading. If a test has printed a rule of its own, this puts the reader back in step. */
static void read_dots(struct suite *suite, const struct log_span *groups) {
    (void)groups;
    suite->part = SUITE_PART_NONE;
}

static void read_assertion(struct suite *suite, const struct log_span *groups) {
    struct suite_test *test = suite_select(suite, log_span_of(suite->heading));
    if (log_span_is(groups[2], "FAILED")) {
        suite_end_test(suite, test, SUITE_FAILED);
        suite_add_check(suite, test, groups[1]);
    } else if (groups[2].length) {
        suite_end_test(suite, test, log_span_is(groups[2], "PASSED") ? SUITE_PASSED : SUITE_SKIPPED);
    }
}

/* Catch2 reports a signal as a failure of the last check that began, and then lets the process die. */
static void read_signal(struct suite *suite) {
    struct suite_test *test = suite_select(suite, log_span_of(suite->heading));
    if (suite->open_check && test->checks.count)
        test->checks.count--;
    suite->open_check = NULL;
    test->is_running = suite->stopped_early = true;
}

/* A test that is tagged [!mayfail] prints its failures as any other does. Only the totals show that none counted. */
static void read_totals(struct suite *suite, const struct log_span *groups) {
    const char *totals = groups[0].start;
    suite_note_totals(suite, log_find("[1-9]\\d* (passed|failed)|^All tests passed", totals, NULL),
                      1U << NO_TESTS_STATUS | 1U << ALL_SKIPPED_STATUS);
    if (strstr(totals, "failed as expected") && !log_find("[1-9]\\d* failed(?! as)", totals, NULL))
        for (size_t position = suite->before_catch + 1; position <= suite->tests.count; position++) {
            struct suite_test *test = suite_test_at(suite, position);
            test->result = test->result == SUITE_FAILED ? SUITE_UNKNOWN : test->result;
            test->checks.count = 0;
        }
    suite->is_catch = false;
}

/* The banner is printed only before the first heading, so totals may come without it. */
static const struct suite_rule outer_rules[] = {
    {"host application", " is a Catch2? v\\S+ host application", read_banner},
    {"test cases: ", "^test cases: +\\d+ \\|", read_totals},
    {"All tests passed (", "^All tests passed \\(\\d+ assertion", read_totals},
    {"No tests ran", "^No tests ran$", read_totals},
    {0},
};

static const struct suite_rule rules[] = {
    {"-----", "-{79}$", read_rule},
    {".....", "^\\.{79}$", read_dots},
    {"=====", "^={79,}$"},
    {":", "([\\w.+-]+:\\d+): (?:(FAILED|PASSED|SKIPPED)|FAILED - but was ok|warning):$", read_assertion},
    {0},
};

/* A long name is broken at a space or at a mark. What follows it, indented by two, are the names of sections. */
static void read_heading(struct suite *suite, const char *line) {
    size_t length = strlen(suite->heading);
    if (text_starts_with(line, "  ") && line[2] != ' ')
        suite->part = CATCH_SECTIONS;
    if (suite->part == CATCH_SECTIONS)
        return;
    if (length && length + 2 < sizeof suite->heading)
        suite->heading[length++] = ' ';
    log_span_copy(suite->heading + length, sizeof suite->heading - length, log_span_of(line + strspn(line, " ")));
}

bool suite_read_catch(struct suite *suite, const char *line) {
    if (suite_apply(suite, outer_rules, line) || (suite->is_catch && suite_apply(suite, rules, line)))
        return true;
    if (!suite->is_catch)
        return false;
    if (suite->part == CATCH_NAME || suite->part == CATCH_SECTIONS)
        read_heading(suite, line);
    else if (strcmp(line, "due to a fatal error condition:") == 0)
        read_signal(suite);
    else if (suite->open_check)
        suite_add_to_message(suite->open_check, line);
    return true;
}
