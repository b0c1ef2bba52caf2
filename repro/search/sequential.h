/* Wald's sequential test: does a program fail at least at one rate, or at most at a lower one? */
#pragma once

#include <stdint.h>

struct tally {
    uint64_t hits, trials;
};

struct sequential_test {
    double high, low;
    /* Bounds on the chance of the wrong answer, however often the tally is looked at. */
    double false_high, false_low;
};

enum sequential_answer { SEQUENTIAL_OPEN, SEQUENTIAL_HIGH, SEQUENTIAL_LOW };

enum sequential_answer sequential_decide(struct sequential_test test, struct tally tally);
/* For one build in a bisection, where a bad one fails at `rate`. */
struct sequential_test sequential_bisect_test(double rate);
