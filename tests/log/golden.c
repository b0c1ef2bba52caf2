/* The golden logs, as they are and as CI systems and terminals change them. */
#include "lib/base/memory.h"
#include "tests/log/reading.h"
#include "tests/test.h"

static int mismatches;
static const char *before, *after;
static size_t piece;

static void check(const char *name, const char *expected, const char *log) {
    struct text wrapped = {0};
    /* A case about prefixes or times has its own, and more would change what it means. */
    if (*before && text_starts_with(name, "wrapped: "))
        return;
    for (size_t length; *log; log += length + (log[length] == '\n')) {
        length = strcspn(log, "\n");
        text_print(&wrapped, "%s%.*s%s", before, (int)length, log, after);
    }
    const char *found = reading_of(text_string(&wrapped), wrapped.length, piece);
    if (strcmp(found, expected) != 0) {
        print_error("%s, behind \"%s\"\nexpected:\n%sfound:\n%s\n", name, before, expected, found);
        mismatches++;
    }
    text_free(&wrapped);
}

static void check_all(const char *prefix, const char *ending, size_t bytes) {
    mismatches = 0;
    before = prefix;
    after = ending;
    piece = bytes;
    assert_true(reading_each_case(check) > 0);
    assert_int_equal(mismatches, 0);
}

TEST(each_golden_log_gives_what_is_expected) {
    check_all("", "\n", 1 << 20);
}

TEST(splitting_a_log_into_pieces_makes_no_difference) {
    check_all("", "\n", 1);
    check_all("", "\r\n", 7);
}

TEST(colour_makes_no_difference) {
    check_all("\033[1;31m", "\033[0m\033[K\n", 1 << 20);
}

TEST(the_prefixes_of_ci_systems_make_no_difference) {
    static const char *const prefixes[] = {
        "2026-03-04T05:06:07.1234567Z ",  "2026-03-04T05:06:07.123456Z 01E ",
        "[2026-03-04T05:06:07.123Z] ",    "2026-03-04T05:06:07.12345Z stderr F ",
        "ERROR    runner:test_it.py:48 ", "2026-03-04T05:06:07.1234567Z ##[error]",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        check_all(prefixes[i], "\n", 1 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_golden_log_gives_what_is_expected),
        cmocka_unit_test(splitting_a_log_into_pieces_makes_no_difference),
        cmocka_unit_test(colour_makes_no_difference),
        cmocka_unit_test(the_prefixes_of_ci_systems_make_no_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
