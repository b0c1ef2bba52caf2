#include "repro/search/sequential.h"

#include <math.h>

/* No single miss may rule a rate out. */
#define HIGHEST_RATE 0.9

enum sequential_answer sequential_decide(struct sequential_test test, struct tally tally) {
    double high = fmin(test.high, HIGHEST_RATE);
    double evidence = (double)tally.hits * log(high / test.low) +
                      (double)(tally.trials - tally.hits) * (log1p(-high) - log1p(-test.low));
    if (evidence >= -log(test.false_high))
        return SEQUENTIAL_HIGH;
    return evidence <= log(test.false_low) ? SEQUENTIAL_LOW : SEQUENTIAL_OPEN;
}

/* One wrong answer spoils a whole bisection, so each step is held to 1%. */
struct sequential_test sequential_bisect_test(double rate) {
    return (struct sequential_test){rate, rate / 20, 0.01, 0.01};
}
