/* Shrinks a program that fails now and then. Pure: its host runs the trials, keeps the time, and stores the result.
 * docs/reference/statistics.md has the method. */
#pragma once

#include "repro/search/dry_run.h"
#include "repro/search/sequential.h"
#include "repro/search/tidy.h"

enum trial_outcome {
    TRIAL_MISS, /* also where another finding came */
    TRIAL_HIT,
    TRIAL_VOID,    /* it failed to set up, and doesn't count */
    TRIAL_REFUSED, /* a call was of a worse class, or the sections wait for each other */
    TRIAL_STOP,    /* it doesn't count, and there will be no more */
};

/* A program that was tried. */
struct candidate {
    struct text text;
    struct program program;
    struct grades grades;
    uint64_t hash;
    struct tally check; /* its trials since it was taken, which had no part in that choice */
};

enum { MINIMIZER_MOST_JOBS = 64 };

struct minimizer_host {
    void *context;
    /* Runs a trial of each, side by side, and sets its outcome. There are at most `jobs`. */
    void (*run)(void *context, const struct candidate *const *candidates, unsigned count, enum trial_outcome *outcomes);
    /* The best program is another one now. */
    void (*keep)(void *context, const struct candidate *best);
    unsigned jobs;
};

struct minimizer {
    struct minimizer_host host;
    struct target target;
    ARRAY(struct candidate) history; /* the input, and each program that was taken; the best is last */
    ARRAY(struct record {
        uint64_t hash;
        struct tally tally;
        uint64_t voids;
        bool closed; /* it was taken once, or refused */
    })
    records;
    double rate, least_rate; /* of the best; and the lowest to aim for */
    const char *doing;       /* "threads" */
    uint64_t trials;
    bool stopped;
};

/* `text` parses, and `before` has at least one hit. */
void minimizer_init(struct minimizer *minimizer, struct minimizer_host host, const struct target *target,
                    const struct text *text, struct tally before);
/* True if it came to an end by itself. */
bool minimizer_run(struct minimizer *minimizer);
/* Fresh trials of the best, until there are as many hits and as many trials as `least` has, or the host stops. */
struct tally minimizer_measure(struct minimizer *minimizer, struct tally least);
const struct candidate *minimizer_best(const struct minimizer *minimizer);
void minimizer_free(struct minimizer *minimizer);
