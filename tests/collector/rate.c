#include "collector/rate.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_match_published_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
