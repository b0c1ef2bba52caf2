/* GitHub's log archive holds each job twice: whole as N_JOB.txt, and by step as JOB/N_STEP.txt, in either order. Both
 * are read, and an item (a finding or a notice) gets the higher of the two counts. All zeros is a fresh state. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct repeats {
    json_t *leads;         /* by job and item: its count in the whole log, less that in the steps */
    bool applies;          /* to this log's name */
    uint64_t job, step_of; /* hashes of the job whose whole log this may be, and of the one whose step it may be */
};

void repeats_begin_log(struct repeats *repeats, const char *path);
/* Counts one occurrence of the item, and returns whether the job's other copy has shown that occurrence already. */
bool repeats_seen(struct repeats *repeats, const char *item);
void repeats_free(struct repeats *repeats);
