/* What every worker was doing at the moment of an incident. Pure. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

#include <jansson.h>

/* Sets the fields that say which worker it is, and returns the object. */
json_t *scene_identify(json_t *json, const struct footprint *worker);
/* Adds to a finding's `others`: those alive then, and the last few that had just ended. */
void scene_add_others(json_t *others, const struct company *company, uint64_t time);
/* Adds the same workers to the `workers` of a timeline.json. */
void scene_add_lanes(json_t *lanes, const struct company *company, uint64_t time);
/* A new reference to a whole timeline.json. */
json_t *scene_timeline(const struct footprint *failed, const struct company *company, uint64_t time);
