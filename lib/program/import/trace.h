/* Sorts the lines that HIP prints with AMD_LOG_LEVEL=3 or 4 by their process, and reads the calls out of them
 * (docs/reference/import.md). Pure, and its memory is bounded. */
#pragma once

#include "lib/base/text.h"
#include "lib/program/import/trace_calls.h"

enum { TRACE_PROCESSES = 64, TRACE_CALLS = 1 << 17, TRACE_TAIL = 1 << 16 };
enum { TRACE_RECENT_OBJECTS = 32, TRACE_KNOWN_FUNCTIONS = 512 };

struct trace_process {
    /* A call's times are the numbers of its lines, except that lines which share a number get rising times. */
    struct observed_process observed;
    uint64_t stream;
    uint64_t number; /* from 1, in the order of the first calls; 0 while it has made none */
    uint64_t first_line, last_line, last_time;
    uint64_t fault_line; /* where its runtime reported a GPU's fault, or 0 */
    uint64_t end_line;   /* where the log showed that it had ended, or 0 */
    char release[32];    /* "7.2.53211", or empty */
    char target[16];     /* "gfx1030", or empty */
    bool is_mixed;       /* some of its lines are another process's, and nothing says which */
    struct text tail;    /* its last lines: at least TRACE_TAIL bytes of them, if it has as many */

    /* The rest is private. */
    struct trace_calls calls;
    unsigned starts_begun, starts_ended, returns_in_start, stray_returns;
    bool has_gap, shows_mixing;
    uint64_t cut_short;             /* the number of the process before it, if that was in a call when this started */
    uint64_t stack_low, stack_high; /* of the places on a main thread's stack where its calls put their results */
    bool has_predecessor;
    /* The latest objects that it made, and those that the process before it made and it hasn't. */
    uint64_t objects[TRACE_RECENT_OBJECTS], foreign_objects[TRACE_RECENT_OBJECTS];
    size_t objects_made;
};

/* All zeros is an empty one. Once it has TRACE_PROCESSES, a new process takes the place of the one that was silent for
 * longest. Once they have TRACE_CALLS together, the largest loses its older calls. */
struct trace {
    /* If this is set, it is called with each process just before that is freed. */
    void (*retire)(void *context, const struct trace_process *process);
    void *context;
    ARRAY(struct trace_process *) processes; /* in the order of their first lines */
    uint64_t numbered;                       /* how many processes have had a number */
    unsigned highest_level;                  /* of the runtime's lines so far */

    /* The rest is private. */
    struct trace_process *latest;
    uint64_t time, entries;
    struct trace_function *functions;
};

/* Takes any line of a log, with or without prefixes and colours, and returns whether it was the runtime's. Numbers
 * start at 1, and never fall. `stream` tells apart the lines that a prefix shows to be of different jobs or ranks. */
bool trace_read_line(struct trace *trace, uint64_t stream, const char *line, uint64_t number);
/* Notes that lines with so many calls were left out at this point. `lasting` says whether any was a lasting call. */
void trace_note_gap(struct trace *trace, uint64_t calls, bool lasting);
/* Copies the process's calls as they stand, for import_write. The caller frees the copy's array. */
struct observed_process trace_copy_calls(const struct trace_process *process);
/* It can then take another log, whose processes get the next numbers. */
void trace_free(struct trace *trace);

/* How long a line matters, for a reader that must leave some out. */
enum trace_worth { TRACE_PASSING, TRACE_LASTING, TRACE_OF_START, TRACE_WORTHS };

/* `function` is the name in an entry or a return. */
enum trace_worth trace_worth_of_call(struct trace *trace, const char *function);
/* `message` is the start of any other line, past the runtime's prefix. */
enum trace_worth trace_worth_of_remark(const char *message);
