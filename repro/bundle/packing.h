/* Builds a bundle, from what the run recorded and then from whatever this machine can add. */
#pragma once

#include "lib/program/program.h"
#include "repro/bundle/bundle.h"
#include "repro/bundle/names.h"

/* It owns all that it holds. */
struct packing {
    struct bundle bundle; /* until packing_finish, only text from outside that is still to be redacted */
    struct names names;
    json_t *record;
    struct text text; /* the program, redacted already; empty if there is none */
    struct program program;
    struct text own_text; /* the finding's own program, if --program replaces it */
};

/* Some reruns of the program. `replay` is the summary of a run that sought the finding, whose folder still exists. */
struct packing_reruns {
    const json_t *replay;
    uint64_t runs;
};

/* `own` is the finding's program or null, and `given` is one that replaces it or null. Call packing_free even if this
 * fails. */
bool packing_open(struct packing *packing, const json_t *summary, const json_t *finding, const struct text *own,
                  const struct text *given, struct error *error);
/* Notes, in a sentence, what the bundle lacks and why. */
void packing_lack(struct packing *packing, const char *format, ...) __attribute__((format(printf, 2, 3)));
void packing_add_rate(struct packing *packing, struct packing_reruns reruns);
/* Adds the evidence of reruns that ran at AMD_LOG_LEVEL=4. */
void packing_add_log(struct packing *packing, struct packing_reruns reruns);
/* Describes this machine, if it is the run's or the reruns'. `library` is the reruns' runtime, or null. */
void packing_add_machine(struct packing *packing, const json_t *summary, const json_t *finding, const char *library);
/* Redacts, writes the C file and the text, and packs. */
bool packing_finish(struct packing *packing, uint64_t hang_after, struct text *packed, struct error *error);
void packing_free(struct packing *packing);
