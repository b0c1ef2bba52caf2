/* Runs that must not pass, end to end. */
#include "collector/json.h"
#include "softgpu/settings.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <unistd.h>

#define SOAK "soak --backend soft --workers 1 --out run "
#define ON_CARD "--backend hip --workers 1 --out run --env LD_PRELOAD=" TEST_HELPERS_DIR "/" SOFTGPU_LIBRARY " "

static int set_up(void **state) {
    char options[400];
    TEXT_SET(options, SOFTGPU_ASAN_OPTION ":%s", getenv("ASAN_OPTIONS") ?: "");
    setenv("ASAN_OPTIONS", options, 1);
    return command_set_up(state) || symlink(GUEST, "guest");
}

TEST(a_command_that_never_uses_the_gpu_has_tested_nothing) {
    assert_int_equal(command_run(SOAK "--runs 1 -- ./guest work", NULL), 0);
    assert_int_equal(command_run(SOAK "--runs 1 -- true", NULL), 3);
    assert_contains(text_string(&result.err), "never used the GPU");
    assert_int_equal(command_run_again("merge --out all run", NULL), 3);
}

TEST(a_commands_own_watchdog_is_its_failure) {
    assert_int_equal(command_run(SOAK "--runs 1 -- timeout -s ABRT 1 sleep 100", NULL), 1);
    assert_contains(finding_text(0, "signature"), "status-124");
}

TEST(a_start_that_is_killed_or_never_ends_is_counted) {
    assert_int_equal(command_run(SOAK "--runs 1 -- sh -c %s", "kill -KILL $$"), 3);
    assert_int_equal(summary_count("unfinished_commands", NULL), 1);
    assert_int_equal(command_run(SOAK "--time 500ms --hang-after 2s -- sh -c %s", "while :; do echo; sleep 0.1; done"),
                     3);
    assert_int_equal(summary_count("unfinished_commands", NULL), 1);
}

TEST(a_silent_command_that_keeps_working_has_not_hung) {
    command_run(SOAK "--time 1s --hang-after 4s -- sh -c %s", "while ./guest work; do :; done");
    assert_int_equal(finding_count(), 0);
    assert_int_equal(summary_count("unfinished_commands", NULL), 1);
}

TEST(a_sanitizers_report_is_a_finding_whatever_the_status) {
    assert_int_equal(command_run(SOAK "--runs 1 -- echo %s", "sum.c:4:9: runtime error: division by zero"), 1);
    assert_contains(finding_text(0, "signature"), "sum.c:4");
}

TEST(a_replay_whose_calls_were_skipped_has_not_passed) {
    assert_int_equal(command_replay("--vram 1MiB", "device_count;malloc size=2MiB"), 3);
    assert_int_equal(command_run_again("report run --format junit", NULL), 0);
    assert_contains(text_string(&result.out), "<error");
}

TEST(a_fault_in_the_first_trial_is_a_finding_with_its_evidence) {
    assert_int_equal(command_run("soak --runs 1 " ON_CARD "--env " SOFTGPU_INJECT_VARIABLE
                                 "=fault,at=queue-create --runtime %s",
                                 release_library(&releases[RELEASE_6_3])),
                     1);
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
    assert_contains(finding_text(0, "detail"), "failed in 3 of 3 tries");
    assert_contains(finding_file(0, "stderr"), "Memory access fault");
    assert_int_equal(command_run_again("report run --format html", NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_that_never_uses_the_gpu_has_tested_nothing),
        cmocka_unit_test(a_commands_own_watchdog_is_its_failure),
        cmocka_unit_test(a_start_that_is_killed_or_never_ends_is_counted),
        cmocka_unit_test(a_silent_command_that_keeps_working_has_not_hung),
        cmocka_unit_test(a_sanitizers_report_is_a_finding_whatever_the_status),
        cmocka_unit_test(a_replay_whose_calls_were_skipped_has_not_passed),
        cmocka_unit_test(a_fault_in_the_first_trial_is_a_finding_with_its_evidence),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
