/* The arms of a comparison, from the text of --vary. */
#pragma once

#include "repro/search/arm_test.h"
#include "repro/search/sequential.h"
#include "supervisor/campaign/campaign.h"

enum { MOST_ARMS = 16 };

enum arm_key { KEY_NONE, KEY_WORKERS, KEY_RUNTIME, KEY_ENV, KEY_SOFT, KEY_INJECT, KEY_JITTER };

struct arm {
    char *value;
    struct text label;               /* "workers=8" */
    struct campaign_options options; /* it owns the array of variables, and points into the rest of the arm */
    struct text setting;
    char folder[PATH_MAX];
    struct campaign campaign;

    struct text program; /* the user's, with this arm's workers */
    unsigned counted;    /* how many of its workers a trial's share is of; 0 where a trial fails or passes as a whole */
    unsigned trials_in_round;
    double shares[MAX_PROCESSES]; /* of this round */

    struct tally tally;
    uint64_t by_failures[MAX_PROCESSES + 1]; /* trials, by how many of the counted workers failed */
    uint64_t partial; /* passes of a given program with calls skipped over a limit, which rule nothing out */
    uint64_t voids;
    uint64_t preempted;       /* those of the voids that another finding ended */
    struct arm_test arm_test; /* against the first arm */
};

/* All zeros is none. */
struct arms {
    enum arm_key key;
    char name[128]; /* "env:HSA_ENABLE_SDMA" */
    ARRAY(struct arm *) list;
};

/* Each arm starts as `base`. With no `vary` there is one. Call arms_free either way. */
bool arms_parse(struct arms *arms, const char *vary, const struct campaign_options *base, struct error *error);
/* Whether the text of --vary is of something that only softgpu has. */
bool arms_need_softgpu(const char *vary);
void arms_free(struct arms *arms);
