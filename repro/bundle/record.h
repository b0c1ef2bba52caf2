/* A bundle's summary.json: the summary of a run with one finding, and a field `bundle` (docs/reference/formats.md). */
#pragma once

#include "repro/bundle/names.h"

/* Returns a new, clean copy of the finding and of its run's settings. In a merge, the settings are those of the
 * example's run. */
json_t *record_new(const json_t *summary, const json_t *finding);
json_t *record_finding(const json_t *record);
/* The summary itself; or in a merge, its entry for the run of the finding's example. */
const json_t *record_run_of(const json_t *summary, const json_t *finding);
/* Keeps what a replay was run on. */
void record_set_reruns(json_t *record, const json_t *replay);
/* Makes the names of the OS and the hardware ordinary words: a host is often named after them. */
void record_add_words(const json_t *record, struct names *names);
/* The first learns names from the record's strings, and the second redacts the strings. */
void record_learn(json_t *record, struct names *names);
void record_redact(json_t *record, struct names *names);
