#include "lib/ipc/journal.h"
#include "tests/test.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct error error;

TEST(the_call_in_flight_outlives_a_sigkill) {
    int descriptor;
    struct journal *journal = journal_create(2, &descriptor, &error);
    pid_t child = fork();
    if (child == 0) {
        struct journal *own = journal_attach(descriptor, &error);
        for (int32_t i = 0; i < 1000; i++)
            journal_end(journal_begin(&own->threads[1], (struct journal_entry){.statement = i}), 0, 0);
        journal_begin(&own->threads[1], (struct journal_entry){.statement = 1000, .op = 7});
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    const struct journal_entry *last = journal_last(&journal->threads[1]);
    assert_null(journal_last(&journal->threads[0]));
    assert_true(last->statement == 1000 && last->op == 7 && last->began && !last->ended);
    assert_int_equal(journal->threads[1].entries[999 % JOURNAL_ENTRIES].statement, 999);
    close(descriptor);
    journal_destroy(journal, 2);
}

TEST(a_copy_of_a_scribbled_journal_is_safe_to_read) {
    int descriptor;
    struct journal *journal = journal_create(1, &descriptor, &error);
    memset(journal, 'x', journal_size(1));
    struct journal *copy = journal_copy(journal, 1);
    assert_int_equal(copy->thread_count, 1);
    assert_int_equal(copy->readings.count, JOURNAL_READINGS);
    assert_int_equal(copy->map.count, MAP_EXTENTS);
    assert_int_equal(strlen(copy->report.detail), sizeof copy->report.detail - 1);
    assert_string_equal(journal_phase_name(copy->phase), "unknown");
    free(copy);
    close(descriptor);
    journal_destroy(journal, 1);
}

TEST(live_ranges_stay_while_freed_ones_come_and_go) {
    enum { RESERVE = 1, MAP, UNMAP };
    int descriptor;
    struct journal *journal = journal_create(1, &descriptor, &error);
    journal_add_range(journal, 0x10000, 0x4000, RESERVE, 1);
    for (uint64_t i = 0; i < 20000; i++) {
        journal_add_range(journal, 0x100000 + i * 0x1000, 0x1000, MAP, 2 + 2 * i);
        journal_end_range(journal, 0x100000 + i * 0x1000, MAP, UNMAP, 3 + 2 * i);
    }
    journal_add_range(journal, 0x10000, 0x1000, MAP, 50000);
    journal_end_range(journal, 0x10000, MAP, UNMAP, 50001);
    size_t kept = 0;
    for (const struct journal_range *range = journal->ranges; range < journal->ranges + JOURNAL_RANGES; range++)
        if (range->address == 0x10000) {
            assert_int_equal(range->died, range->made_by == RESERVE ? 0 : 50001);
            assert_int_equal(range->ended_by, range->made_by == RESERVE ? 0 : UNMAP);
            kept++;
        }
    assert_int_equal(kept, 2);
    close(descriptor);
    journal_destroy(journal, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_call_in_flight_outlives_a_sigkill),
        cmocka_unit_test(a_copy_of_a_scribbled_journal_is_safe_to_read),
        cmocka_unit_test(live_ranges_stay_while_freed_ones_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
