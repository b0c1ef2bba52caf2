/* The workers and hits of one or more runs, read back from their folders and put on one clock. */
#pragma once

#include "collector/attribution/worker_snapshot.h"
#include "lib/base/error.h"

#include <jansson.h>

/* The clock's reading at the start of the earliest run. No time is 0, which means none. */
#define ROSTER_START (1000000 * SECOND)

struct roster_worker {
    struct footprint footprint;
    bool finished; /* its program ran to the end, and nothing was found */
    bool had_finding;
};

struct roster_hit {
    json_t *line; /* of incidents.jsonl, with its `run` */
    uint64_t time;
    bool is_unplaced; /* from before its run was last resumed: the run's clock doesn't say when that was */
};

/* All zeros is an empty one. */
struct roster {
    ARRAY(struct roster_worker) workers;
    ARRAY(struct roster_hit) hits;
};

/* `run` is its summary, or its entry in a merge's. `offset` is from the start of the earliest run to this one's.
 * Workers from before it was last resumed are left out. */
bool roster_add(struct roster *roster, const char *folder, const json_t *run, uint64_t offset, struct error *error);
/* Workers by their beginning, and hits by their time. */
void roster_sort(struct roster *roster);
void roster_free(struct roster *roster);
/* Whether it is the worker that had the hit. */
bool roster_had(const struct footprint *worker, const json_t *line);
