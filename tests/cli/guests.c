/* Soaks of a user's command: soak -- COMMAND. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <signal.h>
#include <unistd.h>

#define SOAK "soak --backend soft --out run --runs 1 --workers 1 "

static int set_up(void **state) {
    return command_set_up(state) || symlink(GUEST, "guest") || symlink(LINKED_GUEST, "linked");
}

static const char *field(const char *name) {
    return json_get_text(json_object_get(finding_at(0), "fields"), name);
}

TEST(an_ordinary_program_gets_softgpu_whether_it_links_hip_or_opens_it) {
    assert_int_equal(
        command_run("soak --backend soft --out run --runs 2 --workers 2 -- sh -c %s", "./guest work && ./linked work"),
        0);
    assert_int_equal(summary_count("endings", "finished"), summary_count("starts", NULL));
    assert_int_equal(summary_count("rules_out", "trials"), summary_count("starts", NULL));
    assert_contains(text_string(&result.out), "Your command: sh -c './guest work && ./linked work'");
    assert_contains(text_string(&result.out), " starts of the command: the rate is under ");
}

TEST(a_run_that_skips_kernels_says_that_the_results_mean_nothing) {
    assert_int_equal(command_run(SOAK "--soft kernels=skip -- ./linked work", NULL), 0);
    assert_contains(text_string(&result.out), "its results mean nothing");
}

TEST(an_injected_fault_is_the_same_finding_as_in_a_worker) {
    char id[16];
    assert_int_equal(command_replay("--inject fault,at=queue-create", "stream_create"), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_int_equal(command_run(SOAK "--no-record --inject fault,at=queue-create,min-procs=2 -- ./linked fork", NULL),
                     1);
    assert_string_equal(finding_text(0, "id"), id);
    assert_contains(finding_file(0, "backtrace"), "libamdhip64");
    assert_string_equal(finding_text(0, "program"), "");
    assert_contains(
        text_string(&result.out),
        "hipshake soak --backend soft --inject fault,at=queue-create,min-procs=2 --workers 1 -- ./linked fork");
    assert_int_equal(command_run_again("replay run %s", id), 2);
    assert_contains(text_string(&result.err), "To run that again: hipshake soak");
    write_file("known.txt", id);
    assert_int_equal(command_run(SOAK "--inject fault,at=queue-create --known known.txt -- ./guest work", NULL), 0);
    assert_null(json_object_get(result.summary, "rules_out"));
}

TEST(each_way_to_fail_has_a_signature_of_its_own) {
    static const char *const cases[][3] = {
        {"exec ./linked crash-in-hip", "SIGSEGV", "libamdhip64@"},
        {"./guest crash; exit 1", "SIGSEGV", "guest@"},
        {"./guest assert", "assertion", "fail_an_assertion"},
        {"echo 'hipshake: runtime error: ours?'; exit 3", "exit", "sh:status-3"},
        {"echo 'HIP error: unspecified launch failure'; exit 1", "launch-failure", ""},
        {"kill -ALRM $$", "signal-14", "sh"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_run(SOAK "-- sh -c %s", cases[i][0]), 1);
        assert_int_equal(finding_count(), 1);
        assert_string_equal(field("reason"), cases[i][1]);
        assert_true(text_starts_with(field("site"), cases[i][2]));
    }
}

TEST(a_crash_and_an_error_that_the_command_expects_are_no_finding) {
    assert_passed_with_no_gpu(command_run(SOAK "-- ./guest death-test", NULL));
}

TEST(a_command_that_tests_nothing_has_no_finding_and_no_rate) {
    static const char *const cases[][2] = {
        {TEST_BUILD_DIR "/tests/record/application work", "softgpu: unsupported: the application's kernel"},
        {"no-such-program", "status 127"},
        {"echo 'not tested: no memory'; exit 3", "no memory"},
        {"kill -KILL $$", "never ran to its end"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_run(SOAK "-- sh -c %s", cases[i][0]), 3);
        assert_contains(text_string(&result.err), cases[i][1]);
        assert_int_equal(finding_count(), 0);
        assert_int_equal(summary_count("trials_counted", NULL), 0);
        assert_null(json_object_get(result.summary, "rules_out"));
    }
}

TEST(neighbours_count_in_no_rate_of_the_commands) {
    assert_int_equal(
        command_run("soak --backend soft --out run --workers 1 --neighbours 2 --profile startup --runs 3 -- false",
                    NULL),
        1);
    const json_t *rate = json_object_get(finding_at(0), "rate");
    assert_int_equal(json_get_count(rate, "hits"), json_get_count(rate, "trials"));
    assert_true(summary_count("starts", NULL) >= (long long)json_get_count(rate, "trials") + 2);
    assert_contains(text_string(&result.out), "--workers 1 --neighbours 2 --profile startup -- false");
}

/* Starts a process that leaves the session, and whose parent ends. */
#define STRAY "setsid sh -c 'sleep 600 & echo $! >stray.new; mv stray.new stray'; "

/* That process's pid, or 0 if it has not started yet. */
static pid_t stray(void) {
    struct text text = {0};
    struct error error;
    pid_t pid = file_read("stray", 100, &text, &error) ? (pid_t)strtol(text_string(&text), NULL, 10) : 0;
    text_free(&text);
    return pid;
}

static void expect_stray_to_be_gone(void) {
    assert_true(stray() > 0);
    assert_int_equal(kill(stray(), 0), -1);
    unlink("stray");
}

TEST(a_commands_children_end_with_it) {
    assert_passed_with_no_gpu(command_run(SOAK "-- sh -c %s", STRAY));
    expect_stray_to_be_gone();
}

TEST(a_commands_children_end_with_a_supervisor_that_is_killed) {
    pid_t supervisor = command_start(SOAK "--hang-after 10m -- sh -c %s", STRAY "sleep 600");
    for (int i = 0; i < 10000 && !stray(); i++)
        clock_sleep(10 * MILLISECOND);
    kill(supervisor, SIGKILL);
    assert_int_equal(command_wait(supervisor), -SIGKILL);
    for (int i = 0; i < 10000 && kill(stray(), 0) == 0; i++)
        clock_sleep(10 * MILLISECOND);
    expect_stray_to_be_gone();
}

TEST(a_silent_command_hangs) {
    assert_int_equal(command_run(SOAK "--hang-after 300ms -- sleep 600", NULL), 1);
    assert_string_equal(finding_text(0, "signature"), "no-return at sleep");
    assert_contains(finding_text(0, "detail"), "raise --hang-after");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_program_gets_softgpu_whether_it_links_hip_or_opens_it),
        cmocka_unit_test(a_run_that_skips_kernels_says_that_the_results_mean_nothing),
        cmocka_unit_test(an_injected_fault_is_the_same_finding_as_in_a_worker),
        cmocka_unit_test(each_way_to_fail_has_a_signature_of_its_own),
        cmocka_unit_test(a_crash_and_an_error_that_the_command_expects_are_no_finding),
        cmocka_unit_test(a_command_that_tests_nothing_has_no_finding_and_no_rate),
        cmocka_unit_test(neighbours_count_in_no_rate_of_the_commands),
        cmocka_unit_test(a_commands_children_end_with_it),
        cmocka_unit_test(a_commands_children_end_with_a_supervisor_that_is_killed),
        cmocka_unit_test(a_silent_command_hangs),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
