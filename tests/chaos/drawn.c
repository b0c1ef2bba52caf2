#include "supervisor/campaign/drawn_schedule.h"
#include "tests/test.h"

static struct text reached;

/* Each entry is of a call that has returned. */
static const char *reached_after(const int32_t *statements, size_t count) {
    static const char program[] = "hipshake 1\nd = malloc size=4\nfill addr=d size=4\nfree addr=d\n";
    static struct child child;
    static struct trial trial;
    text_add(&trial.text, program, strlen(program));
    trial.shm = memory_new(1, sizeof *trial.shm);
    child.trial = &trial;
    child.threads = 1;
    child.journal_copy = memory_new_aligned(_Alignof(struct journal), journal_size(1));
    memset(child.journal_copy, 0, journal_size(1));
    for (size_t i = 0; i < count; i++)
        journal_end(journal_begin(child.journal_copy->threads, (struct journal_entry){.statement = statements[i]}), 0,
                    0);
    text_clear(&reached);
    drawn_schedule_print_reached(&child, &reached);
    free(child.journal_copy);
    free(trial.shm);
    text_free(&trial.text);
    return text_string(&reached);
}

TEST(a_rerun_ends_with_the_last_statement_that_was_reached) {
    assert_contains(reached_after((int32_t[]){0}, 1), "malloc");
    assert_null(strstr(text_string(&reached), "fill"));
}

TEST(a_rerun_keeps_the_statement_for_which_the_worker_made_a_call_of_its_own) {
    assert_contains(reached_after((int32_t[]){0, JOURNAL_DERIVED}, 2), "fill");
    assert_null(strstr(text_string(&reached), "free"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rerun_ends_with_the_last_statement_that_was_reached),
        cmocka_unit_test(a_rerun_keeps_the_statement_for_which_the_worker_made_a_call_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
