/* What becomes of a worker when the runtime is refused memory or a queue. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#define USE "d = malloc size=4KiB;fill addr=d size=4KiB;check addr=d size=4KiB"

TEST(a_call_that_fails_once_is_followed_by_the_rest_and_a_clean_exit) {
    static const char *const cases[][2] = {
        {"--inject fail,at=alloc,times=1", "device_count;a = malloc size=1;fill addr=a size=1;" USE},
        {"--inject fail,at=alloc,after=1,times=1",
         "device_count;malloc size=1;a = malloc size=1;fill addr=a size=1;" USE},
        {"--inject fail,at=queue-create,times=1", "device_count;s = stream_create;stream_sync stream=s;" USE},
        {"--soft vram=64MiB --vram 100%", "allow_oom;device_count;a = malloc size=1GiB;free addr=a;" USE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_replay(cases[i][0], cases[i][1]), 0);
        assert_int_equal(summary_count("refusals", NULL), 1);
        assert_int_equal(summary_count("skipped", "unbound"), 1);
        assert_int_equal(summary_count("endings", "finished"), 1);
        assert_int_equal(summary_count("bytes_checked", NULL), 4096);
    }
}

TEST(what_a_refusal_left_unmapped_is_not_touched) {
    assert_int_equal(command_replay("--inject fail,at=alloc,times=1",
                                    "p = reserve size=1gran;h = create size=1gran;map addr=p size=1gran handle=h;"
                                    "set_access addr=p size=1gran access=rw;fill addr=p size=1gran"),
                     0);
    assert_int_equal(summary_count("skipped", "unbound"), 3);
}

TEST(leaks_are_still_looked_for_after_a_shortage) {
    assert_int_equal(
        command_replay("--soft va=1GiB",
                       "h = create size=1gran shareable=fd;f = export handle=h;import fd=f;reserve size=2GiB"),
        1);
    assert_string_equal(finding_text(0, "kind"), "leak");
}

TEST(a_crash_after_a_refusal_is_a_finding_and_marked_as_injected) {
    assert_int_equal(command_replay("--inject fail,at=queue-create,times=1", "device_count;" USE), 1);
    assert_string_equal(finding_text(0, "kind"), "crash");
    assert_true(json_get_flag(finding_at(0), "injected"));
}

TEST(a_runtime_that_is_refused_memory_as_it_starts_need_not_work) {
    assert_int_equal(command_replay("--inject fail,at=host-alloc", USE), 3);
    assert_int_equal(finding_count(), 0);
    assert_contains(text_string(&result.err), "in its first call");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_fails_once_is_followed_by_the_rest_and_a_clean_exit),
        cmocka_unit_test(what_a_refusal_left_unmapped_is_not_touched),
        cmocka_unit_test(leaks_are_still_looked_for_after_a_shortage),
        cmocka_unit_test(a_crash_after_a_refusal_is_a_finding_and_marked_as_injected),
        cmocka_unit_test(a_runtime_that_is_refused_memory_as_it_starts_need_not_work),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
