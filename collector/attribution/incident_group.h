/* One event that hits several workers is one incident (docs/reference/attribution.md). Pure.
 * All zeros is an empty one. */
#pragma once

#include "lib/base/memory.h"

#include <jansson.h>
#include <stdint.h>

enum { INCIDENT_GROUP_KEPT = 100 }; /* in `shared_incidents` */

struct incident_group_hit {
    json_t *line;
    uint64_t elapsed;
};

struct incident_group {
    ARRAY(struct incident_group_hit) waiting; /* by time; more hits of the same event may follow */
    json_t *duplicates;                       /* by finding id: how many hits joined an earlier incident */
    json_t *shared;                           /* the summary's `shared_incidents` */
};

/* `line` is a line of incidents.jsonl. Hits may come a little out of order. */
void incident_group_add(struct incident_group *groups, json_t *line, uint64_t elapsed);
/* Continues from what incident_group_apply put in a summary. */
void incident_group_resume(struct incident_group *groups, const json_t *summary);
/* A long run drops its oldest lines. This adds the duplicates that its summary counted, and that `from_lines`, which
 * was made from the remaining lines, lacks. */
void incident_group_add_lost(struct incident_group *groups, const struct incident_group *from_lines,
                             const json_t *summary);
/* Groups the hits that are still waiting. Call it when no more will come. */
void incident_group_settle(struct incident_group *groups);
/* Corrects the `count` of the summary's findings, which holds their hits, and adds `shared_incidents`. */
void incident_group_apply(const struct incident_group *groups, json_t *summary);
void incident_group_free(struct incident_group *groups);
