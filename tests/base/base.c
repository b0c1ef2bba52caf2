#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/lines.h"
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "tests/test.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct error error;

TEST(sizes_read_in_any_case_and_spacing) {
    const char *forms[] = {"2MiB", "2mib", "2 MiB", "2048KiB", "2097152", "2.0MiB"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        uint64_t bytes = 0;
        assert_true(units_parse_size(forms[i], &bytes, &error));
        assert_int_equal(bytes, 2 * MIB);
    }
}

TEST(bad_quantities_are_refused_by_name) {
    const char *forms[] = {"", "-1", "2MB", "MiB", "1e9", "99999999999999999999999", "3 4"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        uint64_t value;
        assert_false(units_parse_size(forms[i], &value, &error));
        assert_false(units_parse_duration(forms[i], &value, &error));
        assert_false(units_parse_count(forms[i], 0, UINT64_MAX, &value, &error));
        assert_contains(error.message, forms[i]);
    }
}

TEST(durations_add_up_their_parts) {
    uint64_t time = 0;
    assert_true(units_parse_duration("1h30m", &time, &error));
    assert_int_equal(time, 5400 * SECOND);
    assert_true(units_parse_duration("0.25", &time, &error));
    assert_int_equal(time, 250 * MILLISECOND);
}

TEST(exact_forms_read_back) {
    struct random random = {1};
    for (int i = 0; i < 2000; i++) {
        uint64_t value = random_below(&random, 5000) << random_below(&random, 45);
        uint64_t back = 1;
        assert_true(units_parse_size(units_exact_size(value).text, &back, &error));
        assert_int_equal(back, value);
        assert_true(units_parse_duration(units_exact_duration(value).text, &back, &error));
        assert_int_equal(back, value);
    }
}

TEST(counts_and_sizes_print_for_people) {
    assert_string_equal(units_count(1234567).text, "1,234,567");
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_size(3 * MIB / 2).text, "1.5 MiB");
    assert_string_equal(units_duration(90 * SECOND).text, "1m 30s");
}

static void expect_two_lines(const char *bytes, size_t length) {
    struct lines lines;
    assert_true(lines_open(&lines, bytes, length, &error));
    assert_string_equal(lines_next(&lines), "a b");
    assert_string_equal(lines_next(&lines), "c");
    assert_int_equal(lines.number, 3);
    assert_null(lines_next(&lines));
    lines_close(&lines);
}

TEST(lines_read_the_same_from_any_editor) {
    const char *forms[] = {"a b\n\nc\n", "\xef\xbb\xbf a\tb \r\n#x\r\nc # d", "a b\r\rc\r"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        expect_two_lines(forms[i], strlen(forms[i]));
    const char utf16[] = {'\xff', '\xfe', 'a', 0, ' ', 0, 'b', 0, '\n', 0, '\n', 0, 'c', 0};
    expect_two_lines(utf16, sizeof utf16);
}

TEST(a_binary_file_is_refused_at_its_line) {
    struct lines lines;
    assert_false(lines_open(&lines, "a\nb\0", 4, &error));
    assert_int_equal(lines.number, 2);
    lines_close(&lines);
    const char half_a_pair[] = {'\xfe', '\xff', 0, 'a', 0, '\r', 0, '\n', '\xde', '\x80', 0, 'b'};
    assert_false(lines_open(&lines, half_a_pair, sizeof half_a_pair, &error));
    assert_contains(error.message, "UTF-16BE");
    assert_int_equal(lines.number, 2);
    lines_close(&lines);
}

TEST(outside_text_cannot_drive_a_terminal) {
    struct text text = {0};
    const char *outside = "\x1b[2J\xc3\xa9\xff\xc2\x9b\n";
    text_add_printable(&text, outside, strlen(outside));
    assert_string_equal(text_string(&text), "?[2J\xc3\xa9???\n");
    text_free(&text);
}

TEST(files_round_trip_within_their_limit) {
    char folder[] = "base-XXXXXX";
    char path[PATH_MAX];
    assert_non_null(mkdtemp(folder));
    TEXT_SET(path, "%s/a/b", folder);
    assert_true(file_make_folder(path, &error));
    TEXT_SET(path, "%s/a/b/file", folder);
    assert_true(file_write(path, "one", 3, &error) && file_append(path, "two", 3, &error));
    struct text text = {0};
    assert_true(file_read(path, 6, &text, &error));
    assert_string_equal(text_string(&text), "onetwo");
    assert_false(file_read(path, 5, &text, &error));
    assert_false(file_make_folder(path, &error));
    file_remove_tree(folder);
    assert_false(file_exists(folder));
    text_free(&text);
}

TEST(a_scratch_folder_is_removed_when_its_process_is_killed_and_a_live_one_stays) {
    char folder[] = "base-XXXXXX";
    char live[PATH_MAX], dead[PATH_MAX] = "", stale[PATH_MAX];
    int ends[2];
    assert_non_null(mkdtemp(folder));
    setenv("TMPDIR", folder, 1);
    assert_true(file_make_scratch(live, sizeof live, &error));
    assert_int_equal(pipe(ends), 0);
    pid_t maker = fork();
    if (maker == 0) {
        if (file_make_scratch(dead, sizeof dead, &error))
            file_write_all(ends[1], dead, sizeof dead);
        raise(SIGKILL);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], dead, sizeof dead), sizeof dead);
    close(ends[0]);
    assert_int_equal(waitpid(maker, NULL, 0), maker);
    for (uint64_t deadline = clock_now() + 30 * SECOND; file_exists(dead) && clock_now() < deadline;)
        clock_sleep(MILLISECOND);
    assert_false(file_exists(dead));

    /* As if the process that removes the folder had been killed too. */
    TEXT_SET(stale, "%s/file", dead);
    assert_true(file_make_folder(stale, &error));
    TEXT_SET(stale, "%s/hipshake-stable", folder);
    assert_true(file_make_folder(stale, &error));
    for (uint64_t deadline = clock_now() + 30 * SECOND; file_exists(dead) && clock_now() < deadline;)
        file_remove_stale_scratch();
    assert_false(file_exists(dead));
    assert_true(file_exists(live) && file_exists(stale));
    unsetenv("TMPDIR");
    file_remove_tree(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_read_in_any_case_and_spacing),
        cmocka_unit_test(bad_quantities_are_refused_by_name),
        cmocka_unit_test(durations_add_up_their_parts),
        cmocka_unit_test(exact_forms_read_back),
        cmocka_unit_test(counts_and_sizes_print_for_people),
        cmocka_unit_test(lines_read_the_same_from_any_editor),
        cmocka_unit_test(a_binary_file_is_refused_at_its_line),
        cmocka_unit_test(outside_text_cannot_drive_a_terminal),
        cmocka_unit_test(files_round_trip_within_their_limit),
        cmocka_unit_test(a_scratch_folder_is_removed_when_its_process_is_killed_and_a_live_one_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
