/* Intervals and verdicts, on seeded simulations whose truth is known. */
#include "collector/findings/rate.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "repro/search/arm_test.h"
#include "repro/search/sequential.h"
#include "tests/test.h"

#include <math.h>

enum { WORKERS = 8, MOST_ARMS = 5 };

/* The trials up to and including the next hit. */
static uint64_t wait_for_hit(struct random *random, double rate) {
    double uniform = (double)((random_next(random) >> 11) + 1) / 0x1p53;
    return 1 + (uint64_t)(log(uniform) / log1p(-rate));
}

static bool covers(struct interval interval, double rate) {
    return interval.low <= rate && rate <= interval.high;
}

static double coverage(double rate, uint64_t trials, struct random *random) {
    enum { REPEATS = 10000 };
    struct interval *intervals = memory_new(trials + 1, sizeof *intervals);
    unsigned covered = 0;
    for (unsigned i = 0; i < REPEATS; i++) {
        uint64_t hits = 0;
        for (uint64_t at = wait_for_hit(random, rate); at <= trials; at += wait_for_hit(random, rate))
            hits++;
        if (!intervals[hits].high)
            intervals[hits] = rate_interval(hits, trials);
        covered += covers(intervals[hits], rate);
    }
    free(intervals);
    return (double)covered / REPEATS;
}

TEST(a_rates_interval_covers_the_truth) {
    static const struct {
        double rate;
        uint64_t trials;
    } cases[] = {{0.001, 100}, {0.001, 3700}, {0.01, 20}, {0.01, 300}, {0.01, 3700}, {0.1, 10},
                 {0.1, 300},   {0.3, 50},     {0.5, 10},  {0.5, 100},  {0.9, 20},    {0.99, 100}};
    struct random random = {1};
    double least = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        least = fmin(least, coverage(cases[i].rate, cases[i].trials, &random));
    print_message("Least coverage: %.2f%%\n", 100 * least);
    assert_true(least >= 0.95);
}

/* As minimize measures. */
TEST(it_does_so_when_trials_stop_at_the_tenth_hit) {
    enum { REPEATS = 3000 };
    static const double rates[] = {0.01, 0.2, 0.8};
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        unsigned covered = 0;
        for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
            uint64_t trials = 0;
            for (int hit = 0; hit < 10; hit++)
                trials += wait_for_hit(&random, rates[i]);
            covered += covers(rate_interval(10, trials), rates[i]);
        }
        print_message("At %g: %.2f%%\n", rates[i], 100.0 * covered / REPEATS);
        assert_true(covered >= 0.95 * REPEATS);
    }
}

struct simulated_arm {
    double rate; /* for each start */
    unsigned workers;
    bool together; /* if one worker fails, all do */
};

static unsigned failures_in_trial(struct simulated_arm arm, struct random *random) {
    unsigned failures = 0;
    if (arm.together)
        return random_chance(random, arm.rate) ? arm.workers : 0;
    for (unsigned worker = 0; worker < arm.workers; worker++)
        failures += random_chance(random, arm.rate);
    return failures;
}

TEST(the_interval_for_starts_holds_at_every_look_though_workers_fail_together) {
    enum { REPEATS = 100, TRIALS = 400 };
    static const struct simulated_arm arms[] = {
        {0.02, 1}, {0.02, WORKERS}, {0.02, WORKERS, true}, {0.5, WORKERS, true}};
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(arms); i++) {
        unsigned covered = 0;
        double width = 0;
        for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
            uint64_t trials[WORKERS + 1] = {0};
            struct interval interval = {0, 1};
            bool always = true;
            for (unsigned trial = 1, look = 25; trial <= TRIALS; trial++) {
                trials[failures_in_trial(arms[i], &random)]++;
                if (trial != look)
                    continue;
                interval = arm_test_share_interval(trials, arms[i].workers);
                always &= covers(interval, arms[i].rate);
                look *= 2;
            }
            covered += always;
            width += (interval.high - interval.low) / REPEATS;
        }
        print_message("Covered at every look in %u of %d\n", covered, REPEATS);
        assert_true(covered >= 0.95 * REPEATS);
        assert_true(width < 4 * arms[i].rate && width < 0.25);
    }
}

struct scenario {
    const char *name;
    struct simulated_arm arms[MOST_ARMS];
    bool drifts; /* all rates swing between none and double */
};

/* As compare does it: a round at a time, with a look after each. Returns the first verdict that any arm gets. */
static enum verdict compare(const struct scenario *scenario, unsigned rounds, struct random *random) {
    struct arm_test arm_tests[MOST_ARMS] = {{0}};
    unsigned count = 0;
    unsigned most = 1;
    for (; count < MOST_ARMS && scenario->arms[count].workers; count++)
        most = scenario->arms[count].workers > most ? scenario->arms[count].workers : most;
    for (unsigned round = 0; round < rounds; round++) {
        double values[MOST_ARMS][WORKERS];
        struct shares shares[MOST_ARMS];
        for (unsigned i = 0; i < count; i++) {
            struct simulated_arm arm = scenario->arms[i];
            arm.rate *= scenario->drifts ? 1 + sin(round / 20.0) : 1;
            shares[i] = (struct shares){values[i], most / arm.workers};
            for (size_t trial = 0; trial < shares[i].count; trial++)
                values[i][trial] = (double)failures_in_trial(arm, random) / arm.workers;
        }
        for (unsigned i = 1; i < count; i++) {
            arm_tests[i].rivals = count - 1;
            arm_test_add_round(&arm_tests[i], shares[0], shares[i]);
            if (arm_tests[i].verdict)
                return arm_tests[i].verdict;
        }
    }
    return VERDICT_INCONCLUSIVE;
}

enum { COMPARISONS = 500, ROUNDS = 500 };

static unsigned count_verdicts(const struct scenario *scenario, enum verdict wanted) {
    struct random random = {1};
    unsigned count = 0;
    for (unsigned i = 0; i < COMPARISONS; i++)
        count += compare(scenario, ROUNDS, &random) == wanted;
    print_message("%s: %s in %u of %d\n", scenario->name, verdict_name(wanted), count, COMPARISONS);
    return count;
}

TEST(equal_arms_are_called_different_at_most_once_in_twenty) {
    static const struct scenario scenarios[] = {
        {"Two at 2%", {{0.02, 1}, {0.02, 1}}},
        {"Two at 50%", {{0.5, 1}, {0.5, 1}}},
        {"Two that drift", {{0.2, 1}, {0.2, 1}}, true},
        {"Five at 20%", {{0.2, 1}, {0.2, 1}, {0.2, 1}, {0.2, 1}, {0.2, 1}}},
        {"1 and 8 workers at 1%", {{0.01, 1}, {0.01, WORKERS}}},
        {"1 and 8 that fail together", {{0.05, 1}, {0.05, WORKERS, true}}},
        {"3 and 8 workers at 30%", {{0.3, 3}, {0.3, WORKERS}}},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        assert_true(count_verdicts(&scenarios[i], VERDICT_INCONCLUSIVE) >= 0.95 * COMPARISONS);
}

TEST(unequal_arms_get_the_right_verdict) {
    static const struct scenario sharing = {"1 worker at 0 and 8 at 1%", {{0, 1}, {0.01, WORKERS}}};
    static const struct scenario fix = {"5% and 0", {{0.05, 1}, {0, 1}}};
    static const struct scenario high = {"80% and 95%", {{0.8, 1}, {0.95, 1}}};
    assert_true(count_verdicts(&sharing, VERDICT_WORSE) >= 0.95 * COMPARISONS);
    assert_true(count_verdicts(&fix, VERDICT_BETTER) >= 0.95 * COMPARISONS);
    assert_true(count_verdicts(&high, VERDICT_WORSE) >= 0.95 * COMPARISONS);
}

static unsigned count_bad_builds(double stated, double rate) {
    struct random random = {1};
    unsigned bad = 0;
    for (unsigned i = 0; i < 2000; i++) {
        struct tally tally = {0};
        while (sequential_decide(sequential_bisect_test(stated), tally) == SEQUENTIAL_OPEN)
            tally = (struct tally){tally.hits + random_chance(&random, rate), tally.trials + 1};
        bad += sequential_decide(sequential_bisect_test(stated), tally) == SEQUENTIAL_HIGH;
    }
    print_message("Stated %g, true %g: bad in %u of 2000\n", stated, rate, bad);
    return bad;
}

/* Each bound is 1%, and has half a point for the simulation's own noise. */
TEST(a_step_of_a_bisection_is_seldom_wrong) {
    assert_in_range(count_bad_builds(0.02, 0.02), 1970, 2000);
    assert_in_range(count_bad_builds(0.02, 0.001), 0, 30);
    assert_int_equal(count_bad_builds(0.02, 0), 0);
    assert_int_equal(count_bad_builds(1, 1), 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rates_interval_covers_the_truth),
        cmocka_unit_test(it_does_so_when_trials_stop_at_the_tenth_hit),
        cmocka_unit_test(the_interval_for_starts_holds_at_every_look_though_workers_fail_together),
        cmocka_unit_test(equal_arms_are_called_different_at_most_once_in_twenty),
        cmocka_unit_test(unequal_arms_get_the_right_verdict),
        cmocka_unit_test(a_step_of_a_bisection_is_seldom_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
