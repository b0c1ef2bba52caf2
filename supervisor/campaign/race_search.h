/* Finds out, by reruns, whether a worker's failure is a race: which of its stalls it needs, and in which function of
 * HIP's the window lies. docs/reference/chaos.md has the method. */
#pragma once

#include "collector/findings/known.h"
#include "supervisor/campaign/race_other_side.h"
#include "supervisor/campaign/rerun.h"

/* What a run has learnt so far. All zeros is nothing. */
struct race_memory {
    ARRAY(struct plain_failure {
        struct signature_id id;
        unsigned searches; /* that found no stall behind it */
    })
    plain;
    struct race_functions functions; /* of the races that are known, or have been found */
    /* The last program that named its race, and the failures that it has with no stall. */
    struct race_verdict {
        uint64_t hash;
        ARRAY(struct signature_id) unrelated;
    } last;
    /* The last program whose stalls were from another build, and its text for this one. */
    uint64_t foreign_hash;
    struct text adapted;
    char identity[FRAME_IDENTITY];
};

struct race_request {
    struct race_memory *memory;
    const struct supervisor *running;
    const struct known *known;
    bool steers; /* later workers keep their stalls out of a race that has been found */
};

/* If it is a race, the incident of `failed` becomes that, and rerun->child has its evidence unless that is null. A
 * rerun that fails in the same way with no stall, or that hangs a real GPU, likewise takes the failure's place. */
void race_search_judge(const struct race_request *request, struct child *failed, struct rerun *rerun);
/* Returns the program itself, unless it has a stall whose place is in another build of the runtime. Then it tries that
 * stall at each place in its call, and returns the first program that fails, or else the one that it was given.
 * The first time for each program, it says so in `remark`. */
const struct text *race_search_adapt(const struct race_request *request, const struct text *program,
                                     struct text *remark);
/* For a known entry, or a finding of the run that is resumed. It does nothing unless that names a race of this build.
 */
void race_search_note(const struct race_request *request, const struct signature *signature);
void race_search_forget(struct race_memory *memory);
