/* What a call's results must be. One account serves three: the model holds real results against it, a simulation
 * answers by it, and a C file checks it. */
#pragma once

#include "lib/program/model/object.h"

enum relation {
    IS_EQUAL,
    IS_AT_LEAST,
    IS_AT_MOST,
    IS_MULTIPLE,
    IS_NOT_NEGATIVE,
    IS_USUALLY, /* the runtime chooses, so nothing is checked, and a simulation supposes this */
};

struct expectation {
    const char *what; /* "the pitch" */
    enum relation relation;
    uint64_t value;
    unsigned output; /* 0 is the result, and the fields follow */

    /* At most one of these is added to `value`. A C file names it too, so that it holds on any machine. */
    enum parameter_id argument;
    const struct object *object; /* its address or handle */
    unsigned other_output;

    bool in_granules;      /* a C file gives the value as a multiple of the granularity */
    bool needs_model;      /* it rests on what a C file doesn't know */
    uint64_t small, large; /* with IS_USUALLY: what else a runtime might answer, or 0 */
};

enum { MAX_EXPECTATIONS = 6 };

/* Which of a runtime's free choices a simulation supposes. */
enum supposition { SUPPOSE_USUAL, SUPPOSE_SMALL, SUPPOSE_LARGE };

struct call;

/* For an operation's `expect`. */
void call_expect(struct call *call, struct expectation expectation);
void call_expect_some_amount(struct call *call, unsigned output); /* of memory */

/* Puts the call in breach if a result isn't as expected. */
void call_review_results(struct call *call);
/* Sets the results to what is expected. */
void call_suppose_results(struct call *call, enum supposition supposition);

void call_complain(struct call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
