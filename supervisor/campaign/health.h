/* Whether a campaign should go on, slow down or stop. */
#pragma once

#include "collector/findings/incident.h"
#include "supervisor/campaign/backoff.h"

struct campaign;
struct child;

struct health {
    struct backoff backoff;
    uint64_t errors_in_row; /* of hipshake's own */
    uint64_t gpu_seen_at;
    bool gpu_is_gone, has_told_of_pause;
    char why_stopped[120];
};

/* Before a worker is recorded: one that failed because there is no GPU any more has found nothing. */
void health_review(struct campaign *campaign, const struct child *child, struct incident *incident);
/* Stops a run on a real GPU for this reason of incident_reason_to_stop's, unless that is null. */
void health_spare_gpu(struct campaign *campaign, const char *reason);
/* After a worker is recorded. */
void health_note(struct campaign *campaign, const struct child *child, const struct incident *incident);
/* Before each of the periodic summaries. */
void health_check_disk(struct campaign *campaign);
/* How long starts were held back goes into the summary. */
void health_note_pauses(struct campaign *campaign);
