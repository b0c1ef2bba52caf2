/* The offsets are in HIP 7.2.4. */
#include "supervisor/campaign/race_other_side.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <signal.h>

enum { RACE = 0x2afac0, IN_RACE = 0x2afb6b, ELSEWHERE = 0xbeb0c, CRASHED = 100, BYSTANDER = 101 };

struct crash {
    const char *reason;
    int blocked_tid;
    int tid;        /* whose stack has the race's function */
    unsigned depth; /* how many frames are beneath that */
};

static uint32_t race_of(struct crash crash) {
    static struct child child;
    struct race_functions races = {0};
    struct backtrace backtrace = {0};
    struct stack *stack = ARRAY_PUSH(backtrace.stacks);
    stack->tid = crash.tid;
    for (unsigned i = 0; i <= crash.depth; i++)
        *ARRAY_PUSH(stack->frames) = (struct frame){.offset = i == crash.depth ? IN_RACE : ELSEWHERE, .identity = "b"};
    *ARRAY_PUSH(races.list) = RACE;
    child.evidence.backtrace = &backtrace;
    child.journal_copy = memory_new_aligned(_Alignof(struct journal), sizeof(struct journal));
    child.journal_copy->report.tid = CRASHED;
    child.journal_copy->report.signal = SIGSEGV;
    child.journal_copy->schedule.blocked_tid = crash.blocked_tid;
    signature_set(&child.incident.signature, FIELD_REASON, crash.reason);
    uint32_t race = race_other_side_of(&child, &races, release_library(&releases[RELEASE_7_2]), "b");
    free(child.journal_copy);
    backtrace_free(&backtrace);
    ARRAY_FREE(races.list);
    return race;
}

TEST(a_crash_just_beneath_a_race_counts_only_if_a_stall_had_blocked_its_thread) {
    assert_int_equal(race_of((struct crash){"SIGSEGV", CRASHED, CRASHED, 2}), RACE);
    assert_int_equal(race_of((struct crash){"SIGSEGV", CRASHED, CRASHED, 3}), 0);
    assert_int_equal(race_of((struct crash){"SIGSEGV", BYSTANDER, CRASHED, 0}), 0);
}

TEST(a_use_after_free_counts_if_the_block_was_used_or_deleted_there) {
    assert_int_equal(race_of((struct crash){HEAP_REASON, 0, CRASHED, 1}), RACE);
    assert_int_equal(race_of((struct crash){HEAP_REASON, 0, BACKTRACE_DELETION, 1}), RACE);
    assert_int_equal(race_of((struct crash){HEAP_REASON, 0, BACKTRACE_DELETION, 3}), 0);
    assert_int_equal(race_of((struct crash){HEAP_REASON, 0, BYSTANDER, 0}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_just_beneath_a_race_counts_only_if_a_stall_had_blocked_its_thread),
        cmocka_unit_test(a_use_after_free_counts_if_the_block_was_used_or_deleted_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
