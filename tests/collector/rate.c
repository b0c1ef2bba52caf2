#include "collector/findings/rate.h"
#include "lib/base/random.h"
#include "tests/test.h"

/* The bounds are quantiles of the beta distribution. */
TEST(intervals_match_published_values) {
    static const struct {
        uint64_t hits, trials;
        double low, high;
    } cases[] = {{1, 1, 0.025, 1},
                 {0, 10, 0, 0.30850},
                 {5, 10, 0.18709, 0.81291},
                 {1, 100, 0.00025, 0.05446},
                 {500000, 1000000, 0.49902, 0.50098}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct interval interval = rate_interval(cases[i].hits, cases[i].trials);
        assert_float_equal(interval.low, cases[i].low, 1e-5);
        assert_float_equal(interval.high, cases[i].high, 1e-5);
    }
}

TEST(intervals_cover_the_true_rate_in_95_of_100_simulated_runs) {
    enum { RUNS = 2000 };
    static const struct {
        double rate;
        uint64_t trials;
    } cases[] = {{0.001, 3700}, {0.01, 100}, {0.01, 1000}, {0.1, 30}, {0.5, 10}, {0.97, 50}};
    struct random random = {1};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        unsigned covered = 0;
        for (unsigned run = 0; run < RUNS; run++) {
            uint64_t hits = 0;
            for (uint64_t trial = 0; trial < cases[i].trials; trial++)
                hits += random_chance(&random, cases[i].rate);
            struct interval interval = rate_interval(hits, cases[i].trials);
            covered += interval.low <= cases[i].rate && cases[i].rate <= interval.high;
        }
        assert_in_range(covered, RUNS * 95 / 100, RUNS - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_match_published_values),
        cmocka_unit_test(intervals_cover_the_true_rate_in_95_of_100_simulated_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
