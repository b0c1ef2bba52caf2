/* Keeps track of where each worker had memory and what it was doing, for the moment when one of them fails. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

struct child;
struct supervisor;

/* A part of each child. All zeros but for the identity in `samples` is a new one. */
struct worker_samples {
    struct worker_snapshot samples;
    struct map map;  /* as the supervisor last read it */
    uint64_t moment; /* of its failure, once that is noticed */
    ARRAY(struct worker_snapshot) neighbour_snapshots;

    /* Once it has ended. */
    struct worker_snapshot own;
    struct neighbours neighbours;
};

/* At every tick. */
void sampler_sample(struct supervisor *supervisor);
/* Notes what the others are doing, for each worker that has just failed: unwinding one takes long enough for their
 * journals to move on. */
void sampler_note_neighbours(struct supervisor *supervisor);
/* For a worker that is dead, and whose journal is copied: completes its evidence. */
void sampler_complete_evidence(struct supervisor *supervisor, struct child *child);
/* Keeps an ended worker's snapshot for a while, and frees the rest of its samples. */
void sampler_release(struct supervisor *supervisor, struct child *child);
void sampler_close(struct supervisor *supervisor);
