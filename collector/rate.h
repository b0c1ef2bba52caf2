/* How often a finding strikes. */
#pragma once

#include <jansson.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* The two-sided 95% Clopper-Pearson interval. `hits` is at most `trials`, which is at least 1. */
struct interval rate_interval(uint64_t hits, uint64_t trials);
/* A new reference to a finding's `rate`. */
json_t *rate_json(uint64_t hits, uint64_t trials, const char *unit);
