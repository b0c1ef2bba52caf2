/* Whether an arm fails more or less often than a baseline, by tests that may be looked at after every round.
 *
 * Each test is a set of bets that are fair if the arms are equal. By Ville's inequality, their mean wealth then ever
 * reaches 1/a with a chance of at most a. A trial's outcome is a share from 0 to 1, such as that of its workers which
 * failed, and nothing is assumed of how workers within a trial depend on each other. docs/reference/statistics.md has
 * the method. */
#pragma once

#include "collector/findings/rate.h"

#include <stddef.h>

enum { ARM_TEST_STAKES = 8 };

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_BETTER, VERDICT_WORSE };

/* One arm's trials in one round. Their number must not depend on how they went. */
struct shares {
    const double *items;
    size_t count;
};

/* Set `rivals`, and leave the rest zero. */
struct arm_test {
    unsigned rivals;      /* how many arms are held against this baseline; they split the 5% */
    enum verdict verdict; /* of the arm. Once it is better or worse, it stays. */
    struct arm_test_bets {
        double on_means[ARM_TEST_STAKES], on_trials[ARM_TEST_STAKES]; /* logarithms of wealth */
    } worse, better;
};

void arm_test_add_round(struct arm_test *arm_test, struct shares baseline, struct shares arm);
const char *verdict_name(enum verdict verdict);

/* A 95% interval for the mean share, which holds whenever the trials were stopped. `trials[k]` is the number of trials
 * in which k of `workers` failed. */
struct interval arm_test_share_interval(const uint64_t *trials, unsigned workers);
