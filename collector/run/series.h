/* Counts over the length of a run, in a fixed space: the steps widen as it goes on. All zeros is an empty series. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum { SERIES_STEPS = 64 };

struct series {
    unsigned doublings; /* of the step */
    uint64_t counts[SERIES_STEPS];
};

void series_add(struct series *series, uint64_t elapsed, uint64_t count);
/* The step, in nanoseconds, for a run of this length. */
uint64_t series_step(uint64_t length);
/* A new reference to the counts in such steps. `length` is no less than any time that was added. */
json_t *series_json(const struct series *series, uint64_t length);
/* Likewise a summary's `over_time`, from the series of its trials. */
json_t *series_over_time(const struct series *trials, uint64_t length);
