/* One worker's finding, as a line of incidents.jsonl (docs/reference/formats.md). Pure. */
#pragma once

#include "collector/findings/incident.h"
#include "collector/run/folder.h"

#include <jansson.h>

#define HITS_FILE "incidents.jsonl"
#define HITS_OLD_FILE "incidents.old.jsonl"
#define HITS_FILES ((struct line_files){HITS_FILE, HITS_OLD_FILE})

/* Returns a new reference. `began` is the run's start, and `owners` counts the finding's earlier hits by their
 * owner. */
json_t *hit_describe(const struct evidence *evidence, const struct incident *incident, uint64_t trial, uint64_t began,
                     bool random_addresses, const json_t *owners);
/* Returns a new reference to the line as it is stored, with fewer details of the other workers. */
json_t *hit_shorten(const json_t *hit);
/* Gives a finding the fields that it takes from its example. */
void hit_fill_finding(const json_t *hit, json_t *finding);
