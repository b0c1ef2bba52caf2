/* `hipshake minimize` on real processes. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <signal.h>
#include <sys/stat.h>

#define MINIMIZE "minimize --backend soft --seed 1 "
#define CRASH "p = reserve size=2gran\nunmap addr=p size=2gran\n"
#define OTHER_CRASH "d = malloc size=64\nh = retain addr=d\n"

static struct text file;
static json_t *printed;

static const char *read_file(const char *path) {
    text_clear(&file);
    assert_true(file_read(path, SIZE_MAX, &file, &(struct error){""}));
    return text_string(&file);
}

static const json_t *printed_field(const char *key) {
    json_decref(printed);
    printed = json_loads(text_string(&result.out), 0, NULL);
    assert_int_equal(json_get_count(printed, "format"), 1);
    return json_object_get(printed, key);
}

/* Each line goes in at the next place outside a loop. */
static void hide_crash_in_500_calls(const char *path) {
    static const char *const crash[] = {"bare = reserve size=3gran", "data = malloc size=3gran",
                                        "copy dst=bare src=data size=3gran"};
    struct text text = {0};
    size_t done = 0;
    size_t number = 0;
    assert_int_equal(command_run("generate --seed 1 --profile alloc --calls 500", NULL), 0);
    for (char *line = strtok(result.out.bytes, "\n"); line; line = strtok(NULL, "\n")) {
        if (done < 3 && ++number > 60 + 190 * done && *line != ' ' && strcmp(line, "end") != 0)
            text_print(&text, "%s\n", crash[done++]);
        text_print(&text, "%s\n", line);
    }
    write_file(path, text_string(&text));
    text_free(&text);
}

TEST(a_crash_among_500_calls_ends_as_three_and_replays) {
    char id[16];
    hide_crash_in_500_calls("large.prog");
    const char *runtime = release_library(&releases[RELEASE_6_4]);
    assert_int_equal(command_run(MINIMIZE "--runtime %s large.prog -o small.prog --json", runtime), 0);
    assert_true(json_get_count(printed_field("before"), "calls") >= 500);
    assert_int_equal(json_get_count(printed_field("after"), "calls"), 3);
    assert_int_equal(json_get_count(json_object_get(printed_field("after"), "rate"), "hits"), 20);
    TEXT_SET(id, "%s", json_get_text(printed_field("finding"), "id"));
    assert_contains(read_file("small.prog"), "bare = reserve size=1gran\ndata = malloc size=1gran\ncopy ");
    assert_int_equal(command_run("replay --backend soft --runtime %s --out run small.prog", runtime), 1);
    assert_string_equal(finding_text(0, "id"), id);
}

TEST(a_finding_of_a_run_is_kept_though_another_has_a_smaller_program) {
    char id[16];
    assert_int_equal(command_replay("", "process 0;" CRASH "process 1;p = reserve size=1gran;h = create size=2gran;"
                                        "map addr=p size=2gran handle=h"),
                     1);
    assert_int_equal(finding_count(), 2);
    TEXT_SET(id, "%s", finding_text(strcmp(finding_text(0, "op"), "map") != 0, "id"));
    assert_int_equal(command_run_again("minimize run %s -o kept.prog", id), 0);
    assert_contains(result.out.bytes, "After:  1 process, 1 thread, 3 calls: 20 of 20 runs");
    assert_contains(read_file("kept.prog"), id);
    assert_null(strstr(read_file("kept.prog"), "unmap"));
}

TEST(a_program_that_does_not_fail_gets_no_output) {
    write_file("other.prog", "hipshake 1\n" OTHER_CRASH);
    int status = command_run(MINIMIZE "other.prog -o none.prog --time 3s --finding 0123456789ab", NULL);
    /* On a machine that is busy enough, not one run ends in time. */
    if (status == 3) {
        assert_contains(result.err.bytes, "give more --time");
    } else {
        assert_int_equal(status, 2);
        assert_contains(result.err.bytes, "did not fail with 0123456789ab");
        assert_contains(result.err.bytes, "It did give");
    }
    assert_false(file_exists("none.prog"));
}

TEST(runs_that_fail_to_set_up_do_not_count) {
    write_file("a.prog", "hipshake 1\nd = malloc size=200MiB\n");
    assert_int_equal(command_run(MINIMIZE "a.prog -o none.prog --soft vram=200MiB --vram 100%", NULL), 3);
    assert_contains(result.err.bytes, "failed to set up");
    assert_false(file_exists("none.prog"));
}

TEST(a_call_of_a_worse_class_than_is_allowed_is_refused) {
    write_file("a.prog", "hipshake 1\n" CRASH);
    assert_int_equal(command_run(MINIMIZE "a.prog -o none.prog --class valid", NULL), 2);
    assert_contains(result.err.bytes, "a.prog:3: unmap");
    assert_false(file_exists("none.prog"));
}

TEST(an_interrupt_leaves_the_best_so_far) {
    write_file("slow.prog", "hipshake 1\ndevice_count\nd = malloc size=64\n" CRASH);
    pid_t pid = command_start(MINIMIZE "slow.prog -o best.prog --json", NULL);
    for (int tries = 0; tries < 20000 && !file_exists("best.prog"); tries++)
        clock_sleep(5 * MILLISECOND);
    kill(pid, SIGINT);
    assert_int_equal(command_wait(pid), 0);
    assert_true(json_is_true(printed_field("finished")) ||
                strcmp(json_string_value(printed_field("stopped")), "SIGINT") == 0);
    assert_int_equal(command_run("replay --backend soft --out run best.prog", NULL), 1);
}

TEST(the_output_never_replaces_what_would_be_missed) {
    static const char *const cases[][2] = {
        {"", "give -o a file"},
        {"-o -", "give -o a file"},
        {"-o ./a.prog", "is the input"},
        {"-o notes.txt", "something other than a program"},
        {"-o folder", "not a plain file"},
        {"-o missing/b.prog", "cannot write"},
    };
    write_file("a.prog", "hipshake 1\n" CRASH);
    write_file("notes.txt", "mine\n");
    mkdir("folder", 0777);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char words[100];
        TEXT_SET(words, MINIMIZE "a.prog %s", cases[i][0]);
        assert_int_equal(command_run(words, NULL), 2);
        assert_contains(result.err.bytes, cases[i][1]);
    }
    assert_string_equal(read_file("a.prog"), "hipshake 1\n" CRASH);
    assert_string_equal(read_file("notes.txt"), "mine\n");
}

TEST(calls_skipped_over_a_limit_rule_nothing_out) {
    write_file("big.prog", "hipshake 1\nd = malloc size=64MiB\n");
    assert_int_equal(command_run(MINIMIZE "big.prog -o none.prog --vram 4MiB --time 1s", NULL), 3);
    /* On a machine that is busy enough, not one run ends in time. */
    assert_true(strstr(result.err.bytes, "raise --vram") || strstr(result.err.bytes, "give more --time"));
}

static int tear_down(void **state) {
    text_free(&file);
    json_decref(printed);
    return command_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_among_500_calls_ends_as_three_and_replays),
        cmocka_unit_test(a_finding_of_a_run_is_kept_though_another_has_a_smaller_program),
        cmocka_unit_test(a_program_that_does_not_fail_gets_no_output),
        cmocka_unit_test(runs_that_fail_to_set_up_do_not_count),
        cmocka_unit_test(a_call_of_a_worse_class_than_is_allowed_is_refused),
        cmocka_unit_test(an_interrupt_leaves_the_best_so_far),
        cmocka_unit_test(the_output_never_replaces_what_would_be_missed),
        cmocka_unit_test(calls_skipped_over_a_limit_rule_nothing_out),
    };
    return cmocka_run_group_tests(tests, command_set_up, tear_down);
}
