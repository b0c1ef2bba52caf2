#include "collector/findings/suite_reader.h"
#include "collector/json.h"
#include "lib/base/units.h"

#include <string.h>

enum { MOST_TESTS = 100000, MOST_CHECKS = 32, AUTOMAKE_SKIP_STATUS = 77 };

#define LONGEST_OUTPUT (128 * KIB) /* of one test */
#define MOST_OUTPUT (16 * MIB)

bool suite_apply(struct suite *suite, const struct suite_rule *rules, const char *line) {
    struct log_match match;
    for (const struct suite_rule *rule = rules; rule->keyword; rule++)
        if (strstr(line, rule->keyword) && log_find(rule->pattern, line, &match)) {
            suite->open_check = NULL;
            if (rule->read)
                rule->read(suite, match.groups);
            return true;
        }
    return false;
}

struct suite_test *suite_test_at(struct suite *suite, size_t position) {
    return position ? &suite->tests.items[position - 1] : NULL;
}

/* Past the limit, all further tests count as one with no name. */
struct suite_test *suite_select(struct suite *suite, struct log_span name) {
    char key[SUITE_LONGEST_NAME];
    LOG_COPY(key, name);
    if (!suite->positions)
        suite->positions = json_object();
    if (suite->tests.count >= MOST_TESTS && !json_object_get(suite->positions, key))
        *key = '\0';
    if (!json_object_get(suite->positions, key)) {
        struct suite_test *test = ARRAY_PUSH(suite->tests);
        TEXT_SET(test->name, "%s", key);
        json_object_set_new_nocheck(suite->positions, key, json_integer((json_int_t)suite->tests.count));
    }
    suite->current = json_get_count(suite->positions, key);
    return suite_test_at(suite, suite->current);
}

void suite_end_test(struct suite *suite, struct suite_test *test, enum suite_result result) {
    if (result == SUITE_FAILED && test->result != SUITE_FAILED)
        test->follows_gpu_failure = suite->has_gpu_failure;
    test->is_running = false;
    test->order = ++suite->endings;
    test->result = result > test->result ? result : test->result;
}

static struct suite_check *add_if_new(struct suite_test *test, const struct suite_check *check) {
    ARRAY_EACH (other, test->checks)
        if (strcmp(other->place, check->place) == 0)
            return NULL;
    if (test->checks.count == MOST_CHECKS)
        return NULL;
    struct suite_check *added = ARRAY_PUSH(test->checks);
    *added = *check;
    return added;
}

void suite_add_check(struct suite *suite, struct suite_test *test, struct log_span place) {
    struct suite_check check = {.follows_gpu_failure = suite->has_gpu_failure};
    LOG_COPY(check.place, place);
    suite->open_check = add_if_new(test, &check);
}

void suite_move_checks(struct suite *suite, struct suite_test *from, struct suite_test *test) {
    suite->open_check = NULL;
    ARRAY_EACH (check, from->checks)
        add_if_new(test, check);
    ARRAY_FREE(from->checks);
    text_add(&test->output, text_string(&from->output), from->output.length);
    text_free(&from->output);
}

void suite_add_to_message(struct suite_check *check, const char *line) {
    size_t length = strlen(check->message);
    if (length && length + 2 < sizeof check->message)
        check->message[length++] = ' ';
    log_span_copy(check->message + length, sizeof check->message - length, log_span_of(line + strspn(line, " ")));
}

/* A long output loses its second quarter, so that both its start and its end are kept. */
void suite_quote(struct suite *suite, struct suite_test *test, const char *line) {
    struct text *output = &test->output;
    if (suite->quoted_bytes > MOST_OUTPUT)
        return;
    suite->quoted_bytes -= output->length;
    if (output->length > LONGEST_OUTPUT) {
        char *gap = output->bytes + LONGEST_OUTPUT / 4;
        const char *rest = strchrnul(output->bytes + LONGEST_OUTPUT / 2, '\n');
        size_t length = strlen(rest);
        memmove(gap, rest, length + 1);
        text_truncate(output, LONGEST_OUTPUT / 4 + length);
    }
    text_print(output, "%s\n", line);
    suite->quoted_bytes += output->length;
}

void suite_drop_output(struct suite *suite, struct suite_test *test) {
    suite->quoted_bytes -= test->output.length;
    text_free(&test->output);
}

void suite_note_totals(struct suite *suite, bool ran, unsigned skip_statuses) {
    suite->some_ran |= ran;
    suite->says_none_ran |= !ran;
    suite->skip_statuses |= ran ? 0 : skip_statuses;
}

static void read_other_failure(struct suite *suite, const struct log_span *groups) {
    suite_end_test(suite, suite_select(suite, groups[1]), SUITE_FAILED);
}

static void read_other_pass(struct suite *suite, const struct log_span *groups) {
    suite_end_test(suite, suite_select(suite, groups[1]), groups[2].length ? SUITE_SKIPPED : SUITE_PASSED);
}

/* The lines of Automake, Python's unittest and TAP. */
static const struct suite_rule other_rules[] = {
    {"FAIL: ", "^FAIL: ([A-Za-z_]\\S*)(?: \\(\\S+\\))?$", read_other_failure},
    {"PASS: ", "^PASS: ([A-Za-z_]\\S*)$", read_other_pass},
    {"not ok ", "^not ok \\d+[ -]+([^#]*[^# ])(?: *$| +#(?! TODO))", read_other_failure},
    {"ok ", "^ok \\d+[ -]+([^#]*[^# ])( +# SKIP)?", read_other_pass},
    {0},
};

/* Leaves out the escape sequences that set colours, and the carriage return that a terminal adds. */
static void make_plain(const char *line, struct text *plain) {
    while (*line) {
        size_t length = strcspn(line, "\033\r");
        text_add_printable(plain, line, length);
        line += length;
        if (text_starts_with(line, "\033["))
            line += 2 + strspn(line + 2, "0123456789;");
        line += *line != '\0';
    }
}

void suite_read_line(struct suite *suite, const char *line) {
    struct text text = {0};
    make_plain(line, &text);
    const char *plain = text_string(&text);
    bool is_understood = !*plain || suite_read_ctest(suite, plain) || suite_read_pytest(suite, plain) ||
                         suite_read_catch(suite, plain) || suite_read_googletest(suite, plain) ||
                         suite_apply(suite, other_rules, plain);
    if (!is_understood && suite->open_check)
        suite_add_to_message(suite->open_check, plain);
    text_free(&text);
}

void suite_finish(struct suite *suite) {
    suite_match_sections(suite);
    if (suite->unnamed.checks.count)
        suite_move_checks(suite, &suite->unnamed, suite_select(suite, log_span_of("")));
}

static void free_test(struct suite_test *test) {
    ARRAY_FREE(test->checks);
    text_free(&test->output);
}

void suite_free(struct suite *suite) {
    ARRAY_EACH (test, suite->tests)
        free_test(test);
    ARRAY_EACH (section, suite->sections)
        free_test(section);
    free_test(&suite->unnamed);
    ARRAY_FREE(suite->tests);
    ARRAY_FREE(suite->sections);
    json_decref(suite->positions);
    *suite = (struct suite){0};
}

void suite_note_crash(struct suite *suite, const struct frame *culprit) {
    struct text site = {0};
    if (culprit && !culprit->is_ours)
        backtrace_print_site(culprit, &site);
    suite->crashes++;
    ARRAY_EACH (test, suite->tests)
        if (test->is_running) {
            test->last_crash = suite->crashes;
            TEXT_SET(test->crash_site, "%s", text_string(&site));
        }
    text_free(&site);
}

void suite_note_gpu_failure(struct suite *suite) {
    if (suite->has_gpu_failure)
        return;
    suite->has_gpu_failure = true;
    ARRAY_EACH (test, suite->tests)
        test->ran_at_gpu_failure = test->is_running;
}

/* Under ctest, a test is one of ctest's, whatever it runs. */
void suite_note_running(struct suite *suite, const char *name) {
    struct text printable = {0};
    text_add_printable(&printable, name, strlen(name));
    if (*name && !suite->is_ctest)
        suite_select(suite, log_span_of(text_string(&printable)))->is_running = true;
    text_free(&printable);
}

bool suite_tested_nothing(const struct suite *suite, int status) {
    bool some_ran = suite->some_ran;
    ARRAY_EACH (test, suite->tests) {
        if (test->result == SUITE_FAILED || test->checks.count)
            return false;
        some_ran |= test->result == SUITE_PASSED;
    }
    if (status == AUTOMAKE_SKIP_STATUS)
        return true;
    return !some_ran && suite->says_none_ran && (!status || (status < 32 && suite->skip_statuses >> status & 1));
}

bool suite_is_of_ctest(const struct suite *suite) {
    return suite && suite->tests.count && suite->tests.items->ctest_number;
}
