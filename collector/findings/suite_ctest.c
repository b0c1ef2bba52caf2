/* ctest's lines. What a test printed is only kept here, and is read once the command has ended. */
#include "collector/findings/suite_reader.h"

enum { ERROR_STATUS = 8 }; /* with --no-tests=error, it also says that there were no tests */

static void read_start(struct suite *suite, const struct log_span *groups) {
    struct suite_test *test = suite_select(suite, groups[2]);
    test->ctest_number = (unsigned)log_span_int(groups[1]) ?: 1;
    test->is_running = suite->is_ctest = true;
    suite->quoted = 0;
}

/* The first row that the verdict starts with applies. */
static const struct verdict {
    const char *words;
    enum suite_result result;
    const char *ending;
} verdicts[] = {
    {"Passed", SUITE_PASSED, ""},
    {"***Skipped", SUITE_SKIPPED, ""},
    {"***Not Run (Disabled)", SUITE_SKIPPED, ""},
    {"***Not Run", SUITE_FAILED, "not-run"},
    {"***Timeout", SUITE_FAILED, "timeout"},
    {"***Exception: SegFault", SUITE_FAILED, "SIGSEGV"},
    {"***Exception: Illegal", SUITE_FAILED, "SIGILL"},
    {"***Exception: Numerical", SUITE_FAILED, "SIGFPE"},
    {"Bus error", SUITE_FAILED, "SIGBUS"},
    {"Subprocess aborted", SUITE_FAILED, "SIGABRT"},
    {"Child aborted", SUITE_FAILED, "SIGABRT"},
    {"", SUITE_FAILED, ""},
};

/* The output of a test that failed follows its verdict. */
static void read_verdict(struct suite *suite, const struct log_span *groups) {
    const struct verdict *verdict = verdicts;
    while (!text_starts_with(groups[3].start, verdict->words))
        verdict++;
    read_start(suite, groups);
    struct suite_test *test = suite_test_at(suite, suite->current);
    suite_end_test(suite, test, verdict->result);
    if (*verdict->ending)
        TEXT_SET(test->ending, "%s", verdict->ending);
    if (test->result != SUITE_FAILED)
        suite_drop_output(suite, test);
    if (verdict->result == SUITE_FAILED && !test->output.length)
        suite->quoted = suite->current;
}

/* ctest counts a skipped test as passed here, so only the verdicts tell whether any test ran. */
static void read_totals(struct suite *suite, const struct log_span *groups) {
    suite_note_totals(suite, false, groups[1].length ? 1U << ERROR_STATUS : 0);
    suite->quoted = 0;
    suite->is_ctest = false;
}

/* With -V, each line of a test's output comes at once, after the test's number. */
static void read_numbered_line(struct suite *suite, const struct log_span *groups) {
    unsigned number = (unsigned)log_span_int(groups[1]);
    for (size_t position = suite->tests.count; position; position--) {
        struct suite_test *test = suite_test_at(suite, position);
        if (test->is_running && test->ctest_number == number) {
            suite_quote(suite, test, groups[2].start);
            return;
        }
    }
}

static const struct suite_rule rules[] = {
    {" Start ", "^ {4,}Start +(\\d+): (\\S.*)$", read_start},
    {"Test ", "^ *(?:\\d+/\\d+ )?Test +#(\\d+): (.+?) \\.+ *([^. ].*) [\\d.]+ sec$", read_verdict},
    {"% tests passed", "^\\d+% tests passed", read_totals},
    {"No tests were found", "^(No tests were found)!!!", read_totals},
    {0},
};

static const struct suite_rule verbose_rules[] = {{": ", "^(\\d+): (.*)$", read_numbered_line}, {0}};

bool suite_read_ctest(struct suite *suite, const char *line) {
    if (suite_apply(suite, rules, line))
        return true;
    if (suite->quoted)
        suite_quote(suite, suite_test_at(suite, suite->quoted), line);
    else if (suite->is_ctest)
        suite_apply(suite, verbose_rules, line);
    return suite->is_ctest;
}
