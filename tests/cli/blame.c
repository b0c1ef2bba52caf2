/* A finding keeps its evidence, and claims no more than that evidence shows. */
#include "collector/json.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <unistd.h>

#define SOAK "soak --backend soft --out run --runs 1 --workers 1 "

static int set_up(void **state) {
    return command_set_up(state) || symlink(GUEST, "guest");
}

TEST(a_fault_in_a_command_that_hides_its_output_is_the_same_finding) {
    char id[16];
    assert_int_equal(command_run(SOAK "--inject fault,at=queue-create -- ./guest work", NULL), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_null(strstr(finding_file(0, "stderr"), "output lacks"));
    assert_int_equal(
        command_run(SOAK "--inject fault,at=queue-create -- sh -c %s", "./guest work >/dev/null 2>&1; exit 8"), 1);
    assert_string_equal(finding_text(0, "id"), id);
    assert_contains(finding_file(0, "stderr"), "Memory access fault by GPU node-1 on address 0x");
}

TEST(a_long_output_keeps_the_line_of_its_finding_and_the_lines_around_it) {
    static const char *const messages[] = {
        "Memory access fault by GPU node-2 (Agent handle: 0x10) on address 0x7f0000001000. Reason: Unknown.",
        "HIP error: unspecified launch failure"};
    for (size_t i = 0; i < sizeof messages / sizeof *messages; i++) {
        char script[200], around[200];
        TEXT_SET(script, "seq 100000; echo '%s'; seq 200000; exit 1", messages[i]);
        TEXT_SET(around, "\n99999\n100000\n%s\n1\n2\n", messages[i]);
        assert_int_equal(command_run(SOAK "-- sh -c %s", script), 1);
        const char *kept = finding_file(0, "stderr");
        assert_contains(kept, around);
        assert_contains(kept, "\n200000\n");
        assert_in_range(strlen(kept), 1, 448 << 10);
    }
}

TEST(details_from_a_single_hit_are_labelled_as_such) {
    assert_int_equal(command_replay("--inject fault,at=queue-create --runs 2", "stream_create"), 1);
    assert_contains(text_string(&result.out), " hits: Memory access fault");
    assert_contains(text_string(&result.out), "In that hit: The address");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_in_a_command_that_hides_its_output_is_the_same_finding),
        cmocka_unit_test(a_long_output_keeps_the_line_of_its_finding_and_the_lines_around_it),
        cmocka_unit_test(details_from_a_single_hit_are_labelled_as_such),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
