/* Decides from runs on two runtimes what has changed between them (docs/reference/verdict.md). Pure.
 *
 * A round is one run of a program on each side. A failure's lead on one side gains 1 for a round in which it came there
 * while the other side got through, and loses CHANGE_PENALTY for one in which the other side did not get through. If
 * the runtimes are alike, a loss is at least as likely as a gain, and a lead then reaches CHANGE_LEAD with a chance
 * below 1 in 600, however many rounds there are. */
#pragma once

#include "supervisor/conform/column.h"

enum { CHANGE_LEAD = 10, CHANGE_PENALTY = 4 };

enum side { SIDE_OLD, SIDE_NEW, SIDES };

enum change {
    CHANGE_REGRESSED,
    CHANGE_UNTESTED,
    CHANGE_UNCONFIRMED, /* it came on one side alone, but too seldom to tell that from chance */
    CHANGE_FIXED,
    CHANGE_UNCHANGED,
    CHANGE_INCOMPARABLE, /* one side lacks what it needs, or fails in another way */
    CHANGES
};

struct round {
    struct case_result sides[SIDES];
};

/* One program's. All zeros is none. */
struct rounds {
    ARRAY(struct round) list;
};

/* What one side has shown of a failure. */
struct showing {
    json_t *example; /* or null; a reference of its own */
    uint64_t hits;   /* in rounds */
    int64_t lead;
    bool is_confirmed; /* its lead reached CHANGE_LEAD in one program */
    bool is_new;       /* no known list accepts one of its hits */
};

/* A crash has another site in each build, so all findings that differ only in that are one failure. */
struct failure {
    struct signature signature; /* a crash's has no site */
    struct showing sides[SIDES];
};

/* All zeros is none. */
struct failures {
    ARRAY(struct failure) list;
};

const char *change_name(enum change change);

/* Returns the failures of one program, which the caller frees. */
struct failures change_weigh(const struct rounds *rounds);
/* Adds those of one program to those of all. */
void change_pool(struct failures *all, const struct failures *own);
/* Whether another round could settle one of its failures. Those that `settled` has an answer for don't count. */
bool change_wants_round(const struct rounds *rounds, const struct failures *own, const struct failures *settled);

enum change change_of_program(const struct rounds *rounds, const struct failures *own);
/* `failure` is one of `all`. */
enum change change_of_failure(const struct failures *all, const struct failure *failure);
/* The side's first result that is `unsupported` or `error`, or null. */
const json_t *change_find_unrun(const struct rounds *rounds, enum side side);

void rounds_free(struct rounds *rounds);
void failures_free(struct failures *failures);
