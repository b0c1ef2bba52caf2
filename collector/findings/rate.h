/* How often a finding strikes. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* The two-sided 95% Clopper-Pearson interval. `hits` is at most `trials`, which is at least 1. */
struct interval rate_interval(uint64_t hits, uint64_t trials);
/* How many of a summary's `trials`, or of a program's `runs`, count in a rate. In an older summary, all do. */
uint64_t rate_counted(const json_t *object, const char *key);
/* Whether a finding's rate counts the trials of the user's command. An older summary has only `in_command`. */
bool rate_is_of_command(const json_t *finding);
/* Those of a summary's trials that could have shown the finding: its command's, or its generated programs'. */
uint64_t rate_trials_for(const json_t *summary, const json_t *finding);
/* A new reference to a finding's `rate`. */
json_t *rate_json(uint64_t hits, uint64_t trials, const char *unit);
