/* Choosing operations with --ops, and functions with `via`; and what IPC leaves on the machine. */
#include "collector/json.h"
#include "lib/program/operation.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <glob.h>

#define SOAK "soak --backend soft --out run --workers 1 --runs 3 --seed 5 --known shipped --ops %s"

static uint64_t calls_of_family(enum family family) {
    uint64_t calls = 0;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (operation_get(op)->family == family)
            calls += (uint64_t)summary_count("calls_by_op", operation_get(op)->name);
    return calls;
}

TEST(a_soak_makes_only_the_chosen_operations) {
    assert_int_equal(command_run(SOAK, "streams,events,-event_query"), 0);
    assert_true(calls_of_family(FAMILY_STREAM) > 0 && summary_count("calls_by_op", "event_record") > 0);
    assert_int_equal(summary_count("calls_by_op", "event_query"), 0);
    assert_int_equal(calls_of_family(FAMILY_COPY) + calls_of_family(FAMILY_VMM) + calls_of_family(FAMILY_GRAPH), 0);
    assert_int_equal(summary_count("skipped", "unbound"), 0);
}

TEST(a_choice_that_names_nothing_or_leaves_no_call_is_refused) {
    assert_int_equal(command_run(SOAK, "streams,evnet"), 2);
    assert_contains(text_string(&result.err), "evnet");
    assert_int_equal(command_run(SOAK, "event_query"), 2);
    assert_contains(text_string(&result.err), "those that make its objects");
}

TEST(a_finding_names_the_function_that_was_called) {
    assert_int_equal(command_replay("", "stream_device stream=legacy via=hipGetStreamDeviceId"), 1);
    assert_contains(finding_text(0, "title"), "hipGetStreamDeviceId crashes");
    assert_string_equal(finding_text(0, "api"), "hipGetStreamDeviceId");
}

static size_t count_files(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

/* Another test's workers may have files at the same time, so this makes far more than they can. */
TEST(events_for_other_processes_leave_no_file_even_if_their_worker_is_killed) {
    size_t before = count_files("/dev/shm/hip_*") + count_files("/tmp/event??????");
    assert_int_equal(
        command_replay("", "repeat 100;e = event_create flags=untimed+interprocess;event_record event=e;end;kill"), 0);
    assert_int_equal(summary_count("calls_by_op", "event_record"), 100);
    assert_true(count_files("/dev/shm/hip_*") + count_files("/tmp/event??????") < before + 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_soak_makes_only_the_chosen_operations),
        cmocka_unit_test(a_choice_that_names_nothing_or_leaves_no_call_is_refused),
        cmocka_unit_test(a_finding_names_the_function_that_was_called),
        cmocka_unit_test(events_for_other_processes_leave_no_file_even_if_their_worker_is_killed),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
