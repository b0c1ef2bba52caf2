/* The workers and hits of one or more runs, read back from their folders and put on one clock. */
#pragma once

#include "collector/attribution/worker_snapshot.h"
#include "lib/base/error.h"

#include <jansson.h>

/* The clock's reading at the start of the earliest run. It isn't 0, since a time of 0 means "none". */
#define SNAPSHOT_SET_START (1000000 * SECOND)

struct snapshot_set_worker {
    struct worker_snapshot snapshot;
    bool finished; /* its program ran to the end, and nothing was found */
    bool had_finding;
};

struct snapshot_set_hit {
    json_t *line; /* of incidents.jsonl, with its `run` */
    uint64_t time;
    bool predates_resume; /* the run was resumed later, so the hit's time is not on this clock */
};

/* All zeros is an empty one. */
struct snapshot_set {
    ARRAY(struct snapshot_set_worker) workers;
    ARRAY(struct snapshot_set_hit) hits;
};

/* `run` is its summary, or its entry in a merge's. `offset` is from the start of the earliest run to this one's.
 * Workers from before it was last resumed are left out. */
bool snapshot_set_add(struct snapshot_set *snapshots, const char *folder, const json_t *run, uint64_t offset,
                      struct error *error);
/* Sorts the workers by their start, and the hits by their time. */
void snapshot_set_sort(struct snapshot_set *snapshots);
void snapshot_set_free(struct snapshot_set *snapshots);
/* Whether it is the worker that had the hit. */
bool snapshot_set_had(const struct worker_snapshot *worker, const json_t *line);
