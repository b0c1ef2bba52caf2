/* Simulates a program, to learn the class of each call before any is made. Its loops go round only a few times. */
#pragma once

#include "lib/program/model/model.h"
#include "lib/program/program.h"

/* What the statement on each line of a program did. All zeros is empty. */
struct grades {
    ARRAY(struct grade {
        enum call_class class; /* the worst that it had */
        bool starved;          /* it is a `receive` that got nothing */
    })
    lines;
    enum call_class worst;
    bool rules[RULE_COUNT]; /* that some call came under */
    bool stuck;             /* the sections wait for each other, or there are too many calls to follow */
};

void dry_run_grade(const struct program *program, const struct target *target, struct grades *grades);
/* For an edited and settled program: drops every statement that does worse than its line did `before`, and settles it
 * again. Returns how many it dropped itself; or -1 if the program is stuck now, and wasn't. */
int dry_run_repair(struct program *program, const struct target *target, const struct grades *before);
