/* One trial in fresh processes, seen to its end. */
#pragma once

#include "supervisor/campaign/trial_status.h"

#define ATTEMPT_OVER_LIMIT "calls skipped over --vram or another limit of hipshake's"

enum attempt_end {
    ATTEMPT_RAN,
    ATTEMPT_VOID,    /* a worker failed to set up, or none got to its end */
    ATTEMPT_REFUSED, /* the program is at fault */
    ATTEMPT_STOPPED, /* by the deadline, or because the campaign is over */
};

struct attempt {
    /* The caller's. */
    struct status *status;
    uint64_t deadline;  /* on the status's clock */
    const char *wanted; /* an id, or null. After a hit of it the other workers leave early. */
    /* While copies of the user's command run, this is called to replace each neighbour that ends. Neighbours don't
     * count, and leave with the last copy. */
    void (*start_neighbour)(void *context, struct campaign *campaign, unsigned process);
    void *context;

    enum attempt_end end;
    char why[INCIDENT_DETAIL]; /* unless it ran */
    bool skipped_unsupported, skipped_over_limit;
    unsigned cut_short; /* workers */
    ARRAY(struct attempt_hit {
        unsigned process; /* 0 for a command */
        struct signature signature;
        enum call_class class;
        bool after_program; /* in the clean-up or the exit, when the process had made all of its calls */
    })
    hits;
};

/* Makes an open campaign quiet, and has it keep whole programs and count runs. */
void attempt_prepare(struct campaign *campaign);
/* Waits for the workers that have just been started. The attempt may be one that was used before. */
void attempt_finish(struct attempt *attempt, struct campaign *campaign);
/* Whether so many trials were void that more are pointless. */
bool attempt_voids_prevail(uint64_t voids, uint64_t trials);
