/* --wrap and --env. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <unistd.h>

#define SOAK "soak --backend soft --out run --runs 1 --workers 1 "
#define REPLAY "replay --backend soft --out run "
/* A wrapper that forks, and exits with a status of its own. */
#define SHELL "sh -c '\"$@\"; echo the wrapper is done; exit 9' wrapper"
/* LeakSanitizer doesn't work under ptrace. */
#define GDB "env LSAN_OPTIONS=detect_leaks=0 gdb -nx -batch -readnever -ex run -ex bt --args"
#define CRASH CORPUS "/crashes/direct/unmap-without-mapping/twice.prog"

static int set_up(void **state) {
    unsetenv("DEBUGINFOD_URLS");
    return command_set_up(state) || symlink(GUEST, "guest") || symlink(CRASH, "crash.prog");
}

TEST(a_wrapper_that_forks_changes_no_finding) {
    char id[16];
    assert_int_equal(command_run(REPLAY "crash.prog", NULL), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_int_equal(command_run(REPLAY "crash.prog --wrap %s", SHELL), 1);
    assert_string_equal(finding_text(0, "id"), id);
    assert_string_equal(json_get_text(result.summary, "wrap"), SHELL);
}

TEST(a_wrappers_own_status_is_no_finding) {
    write_file("a.prog", "hipshake 1\nprocess 0\nh = create size=1gran shareable=fd\nf = export handle=h\n"
                         "send fd=f to=1\nkill after=0\nprocess 1\nf = receive from=0\ng = receive from=0\n");
    assert_int_equal(command_run(REPLAY "a.prog --wrap %s", SHELL), 0);
    assert_int_equal(summary_count("endings", "killed"), 1);
    assert_int_equal(summary_count("endings", "finished"), 1);
    assert_passed_with_no_gpu(command_run(SOAK "--wrap %s -- true", SHELL));
    assert_int_equal(command_run(SOAK "--wrap %s -- false", SHELL), 1);
    assert_string_equal(finding_text(0, "signature"), "exit at false:status-1");
}

TEST(a_wrapper_that_starts_nothing_tests_nothing) {
    write_file("a.prog", "hipshake 1\ndevice_count\n");
    assert_int_equal(command_run(REPLAY "a.prog --wrap true", NULL), 3);
    assert_contains(text_string(&result.err), "the wrapper did not start the worker");
    assert_int_equal(command_run(SOAK "--wrap false -- true", NULL), 3);
    assert_int_equal(finding_count(), 0);
}

TEST(a_crash_is_still_a_finding_when_gdb_catches_the_signal) {
    if (IS_SANITIZED)
        skip();
    assert_passed_with_no_gpu(command_run(SOAK "--wrap %s -- true", GDB));
    assert_int_equal(command_run(SOAK "--wrap %s -- ./guest crash", GDB), 1);
    assert_contains(finding_text(0, "signature"), "SIGSEGV at crash_in_guest");
    assert_int_equal(command_run(REPLAY "crash.prog --wrap %s", GDB), 1);
    assert_contains(finding_text(0, "signature"), "SIGSEGV in unmap");
}

TEST(valgrind_finds_no_error_in_the_libraries_preloaded_into_a_command) {
    if (IS_SANITIZED)
        skip();
    assert_passed_with_no_gpu(command_run(SOAK "--wrap %s -- true", "valgrind -q --error-exitcode=7"));
}

TEST(variables_reach_the_capability_probe_and_the_workers_and_secrets_are_not_recorded) {
    assert_int_equal(command_replay("--env HIP_VISIBLE_DEVICES=-1", "device_count"), 3);
    assert_false(file_exists("run"));
    assert_int_equal(
        command_replay("--env AMD_LOG_LEVEL=3 --env MY_TOKEN=hunter2 --inject fault,at=queue-create", "stream_create"),
        1);
    assert_contains(finding_file(0, "stderr"), "hipStreamCreate");
    assert_contains(json_get_text(result.summary, "replay_flags"), "--env AMD_LOG_LEVEL=3");
    assert_true(json_includes_text(json_object_get(result.summary, "env"), "MY_TOKEN"));
    char *summary = json_dumps(result.summary, 0);
    assert_null(strstr(summary, "hunter2"));
    free(summary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrapper_that_forks_changes_no_finding),
        cmocka_unit_test(a_wrappers_own_status_is_no_finding),
        cmocka_unit_test(a_wrapper_that_starts_nothing_tests_nothing),
        cmocka_unit_test(a_crash_is_still_a_finding_when_gdb_catches_the_signal),
        cmocka_unit_test(valgrind_finds_no_error_in_the_libraries_preloaded_into_a_command),
        cmocka_unit_test(variables_reach_the_capability_probe_and_the_workers_and_secrets_are_not_recorded),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
