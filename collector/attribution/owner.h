/* Works out whose memory a GPU fault's address was in (docs/reference/attribution.md). Pure. Each function returns a
 * new reference to a finding's `owner`. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

#include <jansson.h>

struct fault {
    uint64_t address, time;
    bool random_addresses; /* the kernel lays out each process at random */
    const json_t *owners;  /* earlier hits by class, or null; the more hits, the likelier a chance match */
    bool lacks_map;        /* the failed process had ended before its memory map was read */
    bool is_of_command;    /* the process is a user's command, whose calls aren't recorded */
    bool is_recorded;      /* it is a user's command whose calls are, though it may make some that programs lack */
    bool is_of_log;        /* the process is one that a log traces, and times are the numbers of lines */
    enum vendor vendor;    /* whose names for the calls the text uses */
};

/* Looks in the failed worker's own memory. Returns null if the address has nothing to do with it. */
json_t *owner_within(struct fault fault, const struct worker_snapshot *failed);
/* Looks in the other workers' memory. The owner's class is `other-worker` or `unknown`. */
json_t *owner_among(struct fault fault, const struct neighbours *neighbours);
/* Continues a search that ended as `unknown`, among more workers. */
json_t *owner_among_more(struct fault fault, const struct neighbours *neighbours, const json_t *unknown);
/* Whether a hit or a finding has an `owner` that is not unknown. */
bool owner_is_named(const json_t *hit);
