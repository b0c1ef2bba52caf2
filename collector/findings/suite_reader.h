/* What suite.c shares with the rules for each framework's lines. A pointer to a test is valid until another is added.
 */
#pragma once

#include "collector/findings/suite.h"
#include "collector/logs/pattern.h"

/* The pattern is tried only on a line that has the keyword. A line that matches ends a check's message. `read`
 * gets the pattern's groups, and may be null. */
struct suite_rule {
    const char *keyword, *pattern;
    void (*read)(struct suite *suite, const struct log_span *groups);
};

/* Returns whether a rule matched. The rules end with a row of zeros. */
bool suite_apply(struct suite *suite, const struct suite_rule *rules, const char *line);

/* Each returns whether the line was that framework's. */
bool suite_read_ctest(struct suite *suite, const char *line);
bool suite_read_pytest(struct suite *suite, const char *line);
bool suite_read_catch(struct suite *suite, const char *line);
bool suite_read_googletest(struct suite *suite, const char *line);
/* Gives each of pytest's accounts of a failure to its test. */
void suite_match_sections(struct suite *suite);

/* Returns the test of that name, which it adds if need be, and makes it the current one. */
struct suite_test *suite_select(struct suite *suite, struct log_span name);
/* Returns the test at that position, or null for 0. */
struct suite_test *suite_test_at(struct suite *suite, size_t position);
void suite_end_test(struct suite *suite, struct suite_test *test, enum suite_result result);
/* Adds a failed check, unless the test has one at that place. The lines that follow become its message. */
void suite_add_check(struct suite *suite, struct suite_test *test, struct log_span place);
/* Moves the checks and the output of `from` to the test. */
void suite_move_checks(struct suite *suite, struct suite_test *from, struct suite_test *test);
void suite_add_to_message(struct suite_check *check, const char *line);
void suite_quote(struct suite *suite, struct suite_test *test, const char *line);
void suite_drop_output(struct suite *suite, struct suite_test *test);
/* Takes a framework's totals. `ran` counts the tests that passed or failed. */
void suite_note_totals(struct suite *suite, bool ran, unsigned skip_statuses);
