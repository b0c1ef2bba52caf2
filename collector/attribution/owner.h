/* Whose address was it? (docs/reference/attribution.md) Pure. Each result is a new reference: a finding's `owner`. */
#pragma once

#include "collector/attribution/worker_snapshot.h"

#include <jansson.h>

struct fault {
    uint64_t address, time;
    bool random_addresses; /* the kernel lays out each process at random */
    const json_t *owners;  /* the finding's earlier hits by class, or null: enough hits would match by chance */
    bool lacks_map;        /* the failed process had ended before its memory map was read */
    bool is_of_command;    /* whose calls are not on record */
};

/* What the failed worker's own memory says, or null if it has nothing to do with the address. */
json_t *owner_within(struct fault fault, const struct worker_snapshot *failed);
/* Another worker's, or unknown. */
json_t *owner_among(struct fault fault, const struct neighbours *neighbours);
/* Likewise, for an address that was `unknown` among other workers than these. */
json_t *owner_among_more(struct fault fault, const struct neighbours *neighbours, const json_t *unknown);
/* Whether a hit or a finding has an `owner` that is not unknown. */
bool owner_is_named(const json_t *hit);
