/* A failure in a process that is no worker of the run's: the one that first tries the runtime, or a fuzzing engine's.
 * It is a finding all the same, since the faults that matter most don't come back on request. */
#pragma once

#include "collector/run/run.h"

/* It owns its texts and its backtrace, until outside_hit_free. */
struct outside_hit {
    struct incident incident;
    struct text program, output;
    struct backtrace backtrace;
};

/* Whether it is of a kind that shows without the model: a failure of the GPU, a hang or a crash. */
bool outside_hit_is_failure(const char *kind);
/* Adds it to the run, in no trial and so in no rate. `first_hit` is as for run_record. */
bool outside_hit_record(const struct outside_hit *hit, struct run *run, const struct finding **first_hit,
                        struct error *error);
void outside_hit_free(struct outside_hit *hit);
