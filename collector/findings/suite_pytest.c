/* pytest's lines. It tells of each failure in a section, whose heading has only a part of the test's name. */
#include "collector/findings/suite_reader.h"

#include <string.h>

enum { NO_TESTS_STATUS = 5, MOST_SECTIONS = 10000 };

static void read_part(struct suite *suite, const struct log_span *groups) {
    bool has_failures = log_span_is(groups[1], "FAILURES") || log_span_is(groups[1], "ERRORS");
    suite->part = has_failures ? PYTEST_FAILURES : SUITE_PART_NONE;
    suite->is_in_pytest_summary = log_span_is(groups[1], "short test summary info");
}

static void end_test(struct suite *suite, struct log_span name, struct log_span word) {
    bool has_failed = log_span_is(word, "FAILED") || log_span_is(word, "ERROR");
    bool has_passed = log_span_is(word, "PASSED") || log_span_is(word, "XPASS");
    suite_end_test(suite, suite_select(suite, name),
                   has_failed   ? SUITE_FAILED
                   : has_passed ? SUITE_PASSED
                                : SUITE_SKIPPED);
}

static void read_name_and_result(struct suite *suite, const struct log_span *groups) {
    end_test(suite, groups[1], groups[2]);
}

/* Outside the summary, a word and a file's name could be anything. */
static void read_result_and_name(struct suite *suite, const struct log_span *groups) {
    if (suite->is_in_pytest_summary || memmem(groups[2].start, groups[2].length, "::", 2))
        end_test(suite, groups[2], groups[1]);
}

static void read_stop(struct suite *suite, const struct log_span *groups) {
    (void)groups;
    suite->stopped_early = true;
}

static void read_totals(struct suite *suite, const struct log_span *groups) {
    suite_note_totals(suite, log_find("\\d (passed|failed|error|xpassed|xfailed)", groups[0].start, NULL),
                      1U << NO_TESTS_STATUS);
    suite_match_sections(suite);
    suite->part = SUITE_PART_NONE;
    suite->is_in_pytest_summary = false;
}

#define NODE "(\\S+\\.py(?:::[^\\[ ]+(?:\\[.*?\\])?)?)"
#define RESULT "(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"

static const struct suite_rule frame_rules[] = {
    {" in ",
     "^(?:=+ )?(?:no tests ran|\\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)"
     "(?:, \\d+ [a-z ]+?)*) in [\\d.]+s",
     read_totals},
    {"=== ", "^=+ (FAILURES|ERRORS|PASSES|warnings summary|short test summary info|test session starts) =+$",
     read_part},
    {"!!! ", "^!+ (?:stopping after|Interrupted)", read_stop},
    {0},
};

static const struct suite_rule result_rules[] = {
    {".py", "^(?:\\[gw\\d+\\] \\[ *\\d+%\\] )?" RESULT " " NODE "(?: .*)?$", read_result_and_name},
    {".py::", "^" NODE "(?: <- \\S+)? " RESULT "\\b", read_name_and_result},
    {0},
};

static struct suite_test *last_section(struct suite *suite) {
    return suite->sections.count ? &suite->sections.items[suite->sections.count - 1] : NULL;
}

static void read_heading(struct suite *suite, const struct log_span *groups) {
    suite->part = suite->sections.count < MOST_SECTIONS ? PYTEST_FAILURES : SUITE_PART_NONE;
    struct suite_test *section = ARRAY_PUSH(suite->sections);
    LOG_COPY(section->name, groups[1]);
    suite_add_check(suite, section, log_span_of(""));
}

/* A check's place is the first frame, which is the test's, and the last one outside the installed packages. */
static void read_frame(struct suite *suite, const struct log_span *groups) {
    if (!last_section(suite) || suite->part == PYTEST_CAPTURED)
        return;
    struct suite_check *check = last_section(suite)->checks.items;
    char first[sizeof check->place], frame[sizeof check->place];
    TEXT_SET(first, "%.*s", (int)strcspn(check->place, ","), check->place);
    LOG_COPY(frame, groups[1]);
    if (!*first || strcmp(first, frame) == 0)
        TEXT_SET(check->place, "%s", frame);
    else if (!log_find("-packages/|/lib/python", groups[0].start, NULL))
        TEXT_SET(check->place, "%s,%s", first, frame);
}

static void read_captured(struct suite *suite, const struct log_span *groups) {
    (void)groups;
    suite->part = PYTEST_CAPTURED;
}

static const struct suite_rule section_rules[] = {
    {"_ ", "^_+ (?:ERROR (?:at \\w+ of|collecting) )?([^_ ].*?|_[^ ].*?) _+$", read_heading},
    {"- Captured ", "^-+ Captured ", read_captured},
    {".py:", "^(?:\\S*/)?([^/ ]+\\.py:\\d+):(?: (?:in \\S+|[\\w.]*))?$", read_frame},
    {0},
};

bool suite_read_pytest(struct suite *suite, const char *line) {
    if (suite_apply(suite, frame_rules, line))
        return true;
    if (suite->part != PYTEST_FAILURES && suite->part != PYTEST_CAPTURED)
        return suite_apply(suite, result_rules, line);
    if (suite_apply(suite, section_rules, line) || !last_section(suite))
        return true;
    suite_quote(suite, last_section(suite), line);
    if (suite->part == PYTEST_FAILURES && text_starts_with(line, "E "))
        suite_add_to_message(last_section(suite)->checks.items, line + 1);
    return true;
}

/* The test a.py::Class::test[x] has the heading Class.test[x]. */
static bool has_heading(const char *name, const char *heading) {
    name = strstr(name, "::") ? strstr(name, "::") + 2 : name;
    for (; *name && *heading; name++, heading++)
        if (*heading == '.' && text_starts_with(name, "::"))
            name++;
        else if (*name != *heading)
            return false;
    return *name == *heading;
}

/* Tests in different files can share a heading. Their sections come in the order of their names in the summary. */
static struct suite_test *test_of(struct suite *suite, const char *heading) {
    struct suite_test *found = NULL;
    ARRAY_EACH (test, suite->tests)
        if (test->result == SUITE_FAILED && has_heading(test->name, heading) &&
            (!found || (found->checks.count && !test->checks.count)))
            found = test;
    return found ?: suite_select(suite, log_span_of(heading));
}

void suite_match_sections(struct suite *suite) {
    ARRAY_EACH (section, suite->sections) {
        struct suite_test *test = test_of(suite, section->name);
        /* With -v, the test's own line has shown when it failed. */
        suite_end_test(suite, test, SUITE_FAILED);
        section->checks.items->follows_gpu_failure = test->follows_gpu_failure;
        suite_move_checks(suite, section, test);
    }
    ARRAY_FREE(suite->sections);
}
