/* The ways to change a program. Each sees it as a row of items, and changes any run of them. */
#pragma once

#include "repro/search/tidy.h"

/* Deals out the items in order, and says which are to change. */
struct picker {
    size_t from, to, next;
};

static inline bool picker_takes_next(struct picker *picker) {
    size_t item = picker->next++;
    return item >= picker->from && item < picker->to;
}

struct cut {
    const char *name;
    /* Asks the picker once for each item. With an empty run it changes nothing, and so counts them. */
    void (*apply)(struct program *program, struct picker *picker);
    bool thins;    /* it takes calls out of loops */
    bool exact;    /* it is of no use if other calls have to go with it */
    bool cosmetic; /* it leaves as many calls to read */
    bool gradual;  /* it goes one step, and may go another */
};

extern const struct cut cut_processes, cut_threads, cut_loops, cut_operations, cut_calls, cut_barriers, cut_arguments;
extern const struct cut cut_stagger; /* the delays before a section's first call */
extern const struct cut cut_schedule, cut_schedule_lines, cut_visits;

/* cuts_numbers.c */
extern const struct cut cut_sizes_to_least, cut_sizes, cut_counts_to_root, cut_counts;
/* One item each: four times the work, to raise the rate. */
extern const struct cut cut_into_loops, cut_more_rounds;
/* Lets each loop go round more often, to make as many calls as it did `before` its body was thinned. */
void cuts_make_up_rounds(struct program *program, const struct program *before);
