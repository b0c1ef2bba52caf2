/* Simulates a program, and counts what came of its calls and those of its clean-up. */
#pragma once

#include "lib/program/simulation.h"

struct simulated {
    struct target target;
    void (*tamper)(struct call *call); /* may change an answer; or null */
    bool is_strict;                    /* a call that is skipped or not valid fails the test */
    bool is_forbidden[RULE_COUNT];     /* so does a call under such a rule */
    uint64_t most_rounds;              /* of any loop; 0 for all */
    const char *text;                  /* while it runs */

    uint64_t rules[RULE_COUNT], ops[OP_COUNT], skips[SKIP_COUNT], classes[CLASS_COUNT];
    uint64_t added_waits, bytes_asked, bytes_expected, peak_device_bytes, left_alive;
    /* Of the program's last statement. */
    enum rule_id rule;
    enum skip skip;
    enum breach breach;
    bool trusted, is_in_statement;
    struct text expected; /* by the last check: "0-8:seed1@0 8-16:byte7" */
};

struct simulated simulated_on(enum vendor vendor, int version, uint64_t granularity);
/* `lines` has no header, and ';' may stand for a newline. Free `expected` afterwards. */
void simulate(struct simulated *run, const char *lines);
