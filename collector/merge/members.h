/* The runs that go into a merge. */
#pragma once

#include "collector/attribution/incident_group.h"
#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <jansson.h>
#include <stdint.h>

struct member {
    json_t *summary; /* owned. Its `folder` is where the run is, and its `id` is safe in a path. */
    uint64_t offset; /* of its start, from the earliest run's */
    bool is_stored;  /* in the merged folder */
};

/* All zeros is none. */
struct members {
    ARRAY(struct member) list;
};

/* Adds a run, or every run of a merge. Of two copies of one run, the one that got further is kept. */
bool members_add(struct members *members, const char *path, struct error *error);
/* Adds those that the merged folder holds. */
bool members_add_stored(struct members *members, const char *merged, struct error *error);
/* Sorts the runs by their start, and sets each offset. */
void members_arrange(struct members *members);
void members_free(struct members *members);

bool member_shares_boot(const struct member *one, const struct member *other);
bool member_shares_gpu(const struct member *one, const struct member *other);

/* store.c */
bool member_can_be_stored(const char *folder, struct error *error);
/* Copies the run to runs/ID of the merged folder, whole or not at all, and points its summary there. */
bool member_store(struct member *member, const char *merged, struct error *error);
/* across.c: compares each hit with the other runs that were on its GPU, and corrects the members' findings, whose
 * examples get those runs' timelines as `lanes`. Adds every hit to `lines` and to `groups`. */
bool members_compare(struct members *members, struct text *lines, struct incident_group *groups, struct error *error);
/* combine.c: a new reference to the merged summary. */
json_t *members_combine(const struct members *members);
