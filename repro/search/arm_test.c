#include "repro/search/arm_test.h"

#include <math.h>
#include <stdbool.h>

#define FALSE_VERDICTS 0.05
#define LARGEST_STAKE 0.99

enum { LEAST_POWER = -5, MOST_POWER = 6 };

static const double stakes[ARM_TEST_STAKES] = {0.05, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9, LARGEST_STAKE};

static double mean(struct shares shares) {
    double sum = 0;
    for (size_t i = 0; i < shares.count; i++)
        sum += shares.items[i];
    return sum / (double)shares.count;
}

static double gain_on_each(struct shares shares, double stake) {
    double gain = 0;
    for (size_t i = 0; i < shares.count; i++)
        gain += log1p(stake * shares.items[i]);
    return gain;
}

/* Bets that `high` fails more than `low`. Betting on each trial lets eight lone workers that pass count as eight, and
 * is fair because both sides get the same stake in all. With as many trials on each side, the means lose nothing. */
static void bet(struct arm_test_bets *bets, struct shares high, struct shares low) {
    double ratio = (double)low.count / (double)high.count;
    for (size_t i = 0; i < ARM_TEST_STAKES; i++) {
        double on_means = log1p(stakes[i] * (mean(high) - mean(low)));
        bets->on_means[i] += on_means;
        bets->on_trials[i] +=
            high.count == low.count ? on_means : gain_on_each(high, stakes[i] * ratio) + gain_on_each(low, -stakes[i]);
    }
}

static double wealth(const struct arm_test_bets *bets) {
    double sum = 0;
    for (size_t i = 0; i < ARM_TEST_STAKES; i++)
        sum += exp(bets->on_means[i]) + exp(bets->on_trials[i]);
    return sum / (2 * ARM_TEST_STAKES);
}

void arm_test_add_round(struct arm_test *arm_test, struct shares baseline, struct shares arm) {
    double enough = 2 * arm_test->rivals / FALSE_VERDICTS;
    if (arm_test->verdict)
        return;
    bet(&arm_test->worse, arm, baseline);
    bet(&arm_test->better, baseline, arm);
    if (wealth(&arm_test->worse) >= enough)
        arm_test->verdict = VERDICT_WORSE;
    else if (wealth(&arm_test->better) >= enough)
        arm_test->verdict = VERDICT_BETTER;
}

const char *verdict_name(enum verdict verdict) {
    static const char *const names[] = {"inconclusive", "better", "worse"};
    return names[verdict];
}

/* Whether bets that the mean share is above `bound` have won enough. With `flipped`, it is the share that passed. */
static bool is_above(const uint64_t *trials, unsigned workers, bool flipped, double bound) {
    double sum = 0;
    for (int power = LEAST_POWER; power <= MOST_POWER; power++) {
        double stake = fmin(ldexp(1, power), LARGEST_STAKE / bound);
        double gain = 0;
        for (unsigned count = 0; count <= workers; count++)
            gain +=
                (double)trials[flipped ? workers - count : count] * log1p(stake * ((double)count / workers - bound));
        sum += exp(gain);
    }
    return sum / (MOST_POWER - LEAST_POWER + 1) >= 2 / FALSE_VERDICTS;
}

static double lower_bound(const uint64_t *trials, unsigned workers, bool flipped) {
    double low = 0;
    double high = 1;
    for (int step = 0; step < 30; step++) {
        double middle = (low + high) / 2;
        *(is_above(trials, workers, flipped, middle) ? &low : &high) = middle;
    }
    return low;
}

struct interval arm_test_share_interval(const uint64_t *trials, unsigned workers) {
    return (struct interval){lower_bound(trials, workers, false), 1 - lower_bound(trials, workers, true)};
}
