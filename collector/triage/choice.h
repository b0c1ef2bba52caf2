/* Chooses which of the traced processes of some logs `import` takes. Its memory is bounded. */
#pragma once

#include "collector/findings/title.h"
#include "collector/triage/traced.h"

enum { CHOICE_LISTED = 100 };

/* The caller sets the first two fields, and the rest start as zeros. */
struct choice {
    uint64_t pid, number; /* of the process that the user asked for, or 0 */

    struct traced taken; /* its `facts` are null if no process was taken */
    json_t *entry;       /* of the one that was taken, as in `processes` */
    json_t *processes;   /* the first CHOICE_LISTED to be offered */
    uint64_t count;      /* of the processes that made a call */
    unsigned highest_level;

    /* The rest is private. */
    json_t *failures; /* by a process's number, until it is offered */
    struct choice_rank {
        bool has_failed, is_in_call, is_clear;
        uint64_t calls, number;
    } rank;
};

/* Notes that the process had this incident. */
void choice_note_failure(struct choice *choice, const struct trace_process *process,
                         const struct log_incident *incident, bool is_guess);
/* Takes each process once, after its last line. */
void choice_offer(struct choice *choice, const struct trace_process *process, const char *source);
void choice_free(struct choice *choice);
