/* How rounds on two runtimes become a verdict. */
#include "supervisor/verdict/change.h"
#include "collector/json.h"
#include "lib/base/random.h"
#include "tests/test.h"

/* How a program of one process ends. One with no kind has no failure. */
struct ending {
    const char *outcome, *kind, *op, *site;
    uint64_t calls;
    bool after_program, has_skipped;
};

static const struct ending pass = {"pass", .calls = 9}, unsupported = {"unsupported"}, error = {"error"},
                           skips = {"pass", .calls = 8, .has_skipped = true},
                           crash = {"fail", "crash", "unmap", "libamdhip64@aaaa+0x10", 5},
                           moved_crash = {"fail", "crash", "unmap", "libamdhip64@bbbb+0x20", 5},
                           later_crash = {"fail", "crash", "free", "libamdhip64@bbbb+0x30", 7},
                           refusal = {"fail", "wrong-status", "map", "", 2},
                           leak = {"fail", "leak", "free", "", 9, .after_program = true};

static struct failures all;

static struct case_result result_of(const struct ending *ending) {
    struct case_result result = {json_pack("{ss}", "outcome", ending->outcome)};
    if (!ending->calls)
        return result;
    struct case_worker *worker = ARRAY_PUSH(result.workers);
    *worker = (struct case_worker){.threads = 1,
                                   .calls = ending->calls,
                                   .has_ended_well = !ending->kind,
                                   .has_skipped = ending->has_skipped,
                                   .after_program = ending->after_program};
    if (ending->kind) {
        struct signature signature = {0};
        signature_set(&signature, FIELD_KIND, ending->kind);
        signature_set(&signature, FIELD_OP, ending->op);
        signature_set(&signature, FIELD_SITE, ending->site);
        worker->failure = json_object();
        json_set_signature(worker->failure, &signature);
    }
    return result;
}

/* Each side ends in its way at its rate, and passes otherwise. The program's failures are added to `all`. */
static enum change judge_at(struct ending old, double old_rate, struct ending new, double new_rate) {
    static struct random random = {1};
    struct rounds rounds = {0};
    struct failures own = {0};
    do {
        struct round *round = ARRAY_PUSH(rounds.list);
        round->sides[SIDE_OLD] = result_of(old_rate == 1 || random_chance(&random, old_rate) ? &old : &pass);
        round->sides[SIDE_NEW] = result_of(new_rate == 1 || random_chance(&random, new_rate) ? &new : &pass);
        failures_free(&own);
        own = change_weigh(&rounds);
    } while (change_wants_round(&rounds, &own, NULL));
    enum change change = change_of_program(&rounds, &own);
    change_pool(&all, &own);
    failures_free(&own);
    rounds_free(&rounds);
    return change;
}

static enum change judge(struct ending old, struct ending new) {
    failures_free(&all);
    return judge_at(old, 1, new, 1);
}

static unsigned count_signatures(enum change change) {
    unsigned count = 0;
    ARRAY_EACH (failure, all.list)
        count += change_of_failure(&all, failure) == change;
    return count;
}

TEST(a_failure_on_one_side_alone_is_a_regression_or_a_fix_after_reruns) {
    assert_int_equal(judge(pass, pass), CHANGE_UNCHANGED);
    assert_int_equal(judge(pass, crash), CHANGE_REGRESSED);
    assert_int_equal(all.list.items->sides[SIDE_NEW].hits, CHANGE_LEAD);
    assert_int_equal(count_signatures(CHANGE_REGRESSED), 1);
    assert_int_equal(judge(crash, pass), CHANGE_FIXED);
    assert_int_equal(count_signatures(CHANGE_FIXED), 1);
}

TEST(a_crash_that_moves_is_neither_a_regression_nor_a_fix) {
    assert_int_equal(judge(crash, moved_crash), CHANGE_UNCHANGED);
    assert_int_equal(all.list.count, 1);
    assert_int_equal(count_signatures(CHANGE_UNCHANGED), 1);
    assert_int_equal(judge(crash, later_crash), CHANGE_UNCHANGED);
    assert_int_equal(count_signatures(CHANGE_INCOMPARABLE), 2);
}

TEST(a_later_failure_on_old_does_not_hide_a_regression) {
    assert_int_equal(judge(leak, crash), CHANGE_REGRESSED);
    assert_int_equal(count_signatures(CHANGE_FIXED), 0);
    assert_int_equal(judge(crash, refusal), CHANGE_REGRESSED);
    assert_int_equal(count_signatures(CHANGE_FIXED), 0);
    assert_int_equal(judge(refusal, crash), CHANGE_UNCHANGED);
    assert_int_equal(count_signatures(CHANGE_REGRESSED), 0);
}

TEST(what_one_side_did_not_run_is_neither_fixed_nor_regressed) {
    assert_int_equal(judge(crash, unsupported), CHANGE_UNTESTED);
    assert_int_equal(count_signatures(CHANGE_FIXED), 0);
    assert_int_equal(judge(pass, unsupported), CHANGE_UNTESTED);
    assert_int_equal(judge(pass, error), CHANGE_UNTESTED);
    assert_int_equal(judge(error, crash), CHANGE_UNTESTED);
    assert_int_equal(judge(unsupported, crash), CHANGE_INCOMPARABLE);
    assert_int_equal(count_signatures(CHANGE_REGRESSED), 0);
    judge(skips, crash);
    assert_int_equal(count_signatures(CHANGE_INCOMPARABLE), 1);
}

TEST(a_race_that_both_sides_have_is_no_regression_even_if_its_effects_differ) {
    for (unsigned i = 0; i < 600; i++) {
        double rate = 0.1 * (1 + i % 6);
        enum change change = judge_at(crash, rate, i / 6 % 2 ? moved_crash : later_crash, rate);
        assert_true(change == CHANGE_UNCHANGED || change == CHANGE_UNCONFIRMED);
    }
    assert_int_equal(count_signatures(CHANGE_REGRESSED) + count_signatures(CHANGE_FIXED), 0);
}

TEST(a_new_race_is_nearly_always_confirmed) {
    unsigned regressed = 0, seen = 0;
    for (unsigned i = 0; i < 200; i++) {
        enum change change = judge_at(pass, 1, crash, 0.3);
        regressed += change == CHANGE_REGRESSED;
        seen += change != CHANGE_UNCHANGED;
    }
    assert_true(seen > 40 && regressed * 10 >= seen * 9);
}

TEST(a_rare_failure_is_confirmed_by_many_programs_together) {
    for (unsigned i = 0; i < 2000; i++)
        assert_int_not_equal(judge_at(pass, 1, crash, 0.01), CHANGE_REGRESSED);
    assert_int_equal(count_signatures(CHANGE_REGRESSED), 1);
}

static int forget(void **state) {
    (void)state;
    failures_free(&all);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_failure_on_one_side_alone_is_a_regression_or_a_fix_after_reruns, forget),
        cmocka_unit_test_teardown(a_crash_that_moves_is_neither_a_regression_nor_a_fix, forget),
        cmocka_unit_test_teardown(a_later_failure_on_old_does_not_hide_a_regression, forget),
        cmocka_unit_test_teardown(what_one_side_did_not_run_is_neither_fixed_nor_regressed, forget),
        cmocka_unit_test_teardown(a_race_that_both_sides_have_is_no_regression_even_if_its_effects_differ, forget),
        cmocka_unit_test_teardown(a_new_race_is_nearly_always_confirmed, forget),
        cmocka_unit_test_teardown(a_rare_failure_is_confirmed_by_many_programs_together, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
