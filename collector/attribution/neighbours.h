/* What every worker was doing at the moment of an incident. Pure. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

#include <jansson.h>

/* Sets the fields that say which worker it is, and returns the object. */
json_t *neighbours_identify(json_t *json, const struct worker_snapshot *worker);
/* Adds to a finding's `others`: those alive then, and the last few that had just ended. */
void neighbours_add_others(json_t *others, const struct neighbours *neighbours, uint64_t time, enum vendor vendor);
/* Adds the same workers to the `workers` of a timeline.json. */
void neighbours_add_lanes(json_t *lanes, const struct neighbours *neighbours, uint64_t time);
/* Returns a new reference to the content of a timeline.json. */
json_t *neighbours_timeline(const struct worker_snapshot *failed, const struct neighbours *neighbours, uint64_t time);
