/* Where a worker had memory and what it was doing, in a form that outlives its journal. Pure. Times are on the
 * monotonic clock. All zeros is an empty snapshot, and it owns its arrays until worker_snapshot_free. */
#pragma once

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/ipc/journal.h"

/* For how long after its end a worker still counts as a neighbour. */
#define WORKER_SNAPSHOT_RECENT (10 * SECOND)

enum { RUN_ID_LENGTH = 16 };

struct worker_snapshot_call {
    uint64_t began, ended; /* `ended` is 0 if it was in flight */
    uint16_t op, thread;
};

struct worker_snapshot {
    char run[RUN_ID_LENGTH + 1]; /* set once it has been read from a run folder */
    bool has_no_journal;         /* it is a user's command */
    uint64_t worker;             /* its number in the run, from 1 */
    unsigned process;
    int pid;
    uint64_t began, ended; /* `ended` is 0 while it lives */

    ARRAY(struct journal_range) ranges; /* one with no `made_by` covers several, and the gaps between */
    ARRAY(struct map_extent) map;
    ARRAY(struct worker_snapshot_call) calls; /* by their beginning */
    uint64_t exact_since;                     /* before this, calls are missing */
    uint64_t sampled_at, step;                /* of the samples: one call is kept for each step */
};

/* The other workers on the same GPU. The snapshots are borrowed. */
struct neighbours {
    ARRAY(const struct worker_snapshot *) workers;
};

/* In the next three functions, the journal may be that of a worker that is still running. */
/* Notes the longest calls since the last sample, in a bounded space. */
void worker_snapshot_sample_calls(struct worker_snapshot *snapshot, const struct journal *journal, unsigned threads);
/* Returns a copy of the samples, with every call that the journal still holds. It has no ranges and no map. */
struct worker_snapshot worker_snapshot_with_calls(const struct worker_snapshot *samples, const struct journal *journal,
                                                  unsigned threads);
void worker_snapshot_add_memory(struct worker_snapshot *snapshot, const struct journal *journal, const struct map *map);

/* Returns a copy that is small enough to store for every worker. It covers every address that the original does. */
struct worker_snapshot worker_snapshot_coarsen(const struct worker_snapshot *snapshot);
void worker_snapshot_free(struct worker_snapshot *snapshot);

bool worker_snapshot_was_alive(const struct worker_snapshot *snapshot, uint64_t time);
/* Whether the worker was alive at that time, or had ended less than WORKER_SNAPSHOT_RECENT before. */
bool worker_snapshot_was_near(const struct worker_snapshot *snapshot, uint64_t time);
