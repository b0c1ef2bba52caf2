/* GitHub's log archive holds each job twice: whole as N_JOB.txt, and by step as JOB/N_STEP.txt, in either order. Both
 * are read, and a thing counts as often as the copy that shows it more. All zeros is a fresh state. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct repeats {
    json_t *leads;         /* by job and thing: how many more the whole log has shown than the steps */
    bool applies;          /* to this log's name */
    uint64_t job, step_of; /* hashes of the job whose whole log this may be, and of the one whose step it may be */
};

void repeats_begin_log(struct repeats *repeats, const char *path);
/* Records one sight of the item, and says whether the job's other copy has shown that one already. */
bool repeats_seen(struct repeats *repeats, const char *item);
void repeats_free(struct repeats *repeats);
