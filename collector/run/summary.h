/* A run's summary (docs/reference/formats.md). Each result is a new reference. */
#pragma once

#include "collector/run/run.h"

json_t *summary_of_run(const struct run *run);
json_t *summary_of_finding(const struct run *run, const struct finding *finding);
/* Whether `sought`, a finding of another run, is among the findings of this one that have these ids. It has no rate. */
json_t *summary_of_replayed(const struct run *run, const json_t *sought, const json_t *ids);
