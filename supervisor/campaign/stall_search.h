/* Runs one program again and again, with some of its stalls, and tells whether a stall made it fail. */
#pragma once

#include "repro/search/stalls.h"
#include "repro/search/window.h"
#include "supervisor/campaign/race_search.h"

enum { STALL_SEARCH_TRIES = 4 };

struct stall_search {
    const struct race_request *request;
    struct rerun *rerun;
    struct text program, variant;         /* each run is of a variant of the program */
    struct stall_lines needed;            /* in the order in which they ended */
    ARRAY(struct signature_id) unrelated; /* the failures that come with no stall */
    ARRAY(struct stall_place) places;
    struct signature_id symptom; /* of the failure that is looked into; or empty */
    uint64_t deadline;
    uint32_t line;      /* that the last needed stall has in the variant */
    bool counts_hangs;  /* only where a hang is sought, since reruns are given little time */
    bool keeps_symptom; /* no other failure counts as the same race */
    bool is_unsteady;   /* the same program has both failed and passed, so one pass proves nothing */
    bool is_control, was_reached, has_failed, is_over;
};

bool stall_search_open(struct stall_search *search, const struct race_request *request, struct rerun *rerun);
void stall_search_close(struct stall_search *search);

/* These return whether a run failed after its last stall, in a way that is neither known nor unrelated. The rerun
 * then holds that worker. */
bool stall_search_run(struct stall_search *search, const struct stall_variant *variant);
/* Runs the program as it is, until it fails or the tries are used up. */
bool stall_search_repeat(struct stall_search *search);
/* Runs a program that has just failed a few more times, to see whether it is unsteady. */
void stall_search_test_steadiness(struct stall_search *search);
/* Runs it with no stall. A failure is noted as unrelated. */
void stall_search_control(struct stall_search *search, enum stall_fate fate);
/* The needed stalls, with the last at `place` unless that is null. */
struct stall_variant stall_search_with_needed(const struct stall_search *search, const struct stall_place *place,
                                              uint32_t race);
/* For a window_host, whose context is the search. */
enum window_answer stall_search_try_place(void *context, const struct stall_place *place);

bool stall_search_includes(const struct signature_id *ids, size_t count, const struct signature *signature);
bool stall_search_is_known(const struct race_request *request, const struct signature *signature);
