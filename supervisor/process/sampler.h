/* Keeps track of where each worker had memory and what it was doing, for the moment when one of them fails. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

struct child;
struct supervisor;

/* A part of each child. All zeros but for the identity in `samples` is a new one. */
struct sighting {
    struct footprint samples;
    struct map map;  /* as the supervisor last read it */
    uint64_t moment; /* of its failure, once that is noticed */
    ARRAY(struct footprint) neighbours;

    /* Once it has ended. */
    struct footprint own;
    struct company company;
};

/* At every tick. */
void witness_sample(struct supervisor *supervisor);
/* Notes what the others are doing, for each worker that has just failed: unwinding one takes long enough for their
 * journals to move on. */
void witness_look(struct supervisor *supervisor);
/* For a worker that is dead, and whose journal is copied: completes its evidence. */
void witness_testify(struct supervisor *supervisor, struct child *child);
/* Keeps its footprint for a while, and frees the rest. */
void witness_release(struct supervisor *supervisor, struct child *child);
void witness_close(struct supervisor *supervisor);
