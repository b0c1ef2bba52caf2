/* A bundle in the making: what the run recorded, then whatever this machine can add. */
#pragma once

#include "program/program.h"
#include "repro/bundle/bundle.h"
#include "repro/bundle/names.h"

/* It owns all that it holds. */
struct draft {
    struct bundle bundle; /* until draft_finish, only text from outside that is still to be redacted */
    struct names names;
    json_t *record;
    struct text text; /* the program, redacted already; empty if there is none */
    struct program program;
    struct text own_text; /* the finding's own, where another stands in its place */
};

/* Some reruns of the program. `replay` is the summary of a run that sought the finding, whose folder still exists. */
struct draft_reruns {
    const json_t *replay;
    uint64_t runs;
};

/* `own` is the finding's program or null, and `given` one to take its place or null. Call draft_free either way. */
bool draft_open(struct draft *draft, const json_t *summary, const json_t *finding, const struct text *own,
                const struct text *given, struct error *error);
/* Notes, in a sentence, what the bundle lacks and why. */
void draft_lack(struct draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));
void draft_add_rate(struct draft *draft, struct draft_reruns reruns);
/* These ran at AMD_LOG_LEVEL=4. */
void draft_add_log(struct draft *draft, struct draft_reruns reruns);
/* Describes this machine, if it is the run's or the reruns'. `library` is the reruns' runtime, or null. */
void draft_add_machine(struct draft *draft, const json_t *summary, const json_t *finding, const char *library);
/* Redacts, writes the C file and the text, and packs. */
bool draft_finish(struct draft *draft, uint64_t hang_after, struct text *packed, struct error *error);
void draft_free(struct draft *draft);
