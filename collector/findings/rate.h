/* A finding's rate, and its confidence interval. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* The two-sided 95% Clopper-Pearson interval. `hits` is at most `trials`, which is at least 1. */
struct interval rate_interval(uint64_t hits, uint64_t trials);
/* How many of a summary's `trials` are counted. All are in `fuzz` and `probe`, which write no `trials_counted`. */
uint64_t rate_counted_trials(const json_t *summary);
/* How many of a summary's trials could have shown the finding: those of its command, or those of its generated
 * programs. */
uint64_t rate_trials_for(const json_t *summary, const json_t *finding);
/* A new reference to a finding's `rate`. */
json_t *rate_json(uint64_t hits, uint64_t trials, const char *unit);
