/* Reads the calls out of the lines that HIP prints with AMD_LOG_LEVEL=3 or 4. Pure, and its memory is bounded. */
#pragma once

#include "lib/program/import/observed.h"

/* Of each process it keeps so many lasting calls, and so many others: the latest. */
enum { TRACE_LASTING_CALLS = 1 << 14, TRACE_OTHER_CALLS = 1 << 15, TRACE_PROCESSES = 64 };

struct trace_process {
    struct observed_process observed; /* a call's times are the numbers of its lines */
    uint64_t stream;
    uint64_t first_line, last_line;
    char release[32];  /* "7.2.53211", or empty */
    char target[16];   /* "gfx1030", or empty */
    bool may_be_mixed; /* its lines have no pid, and some seem to be another process's */

    /* The rest is private. */
    bool has_started;
    size_t lasting_count;
    ARRAY(size_t) open; /* the indices of the calls that haven't returned, the oldest first */
};

/* All zeros is an empty one. Once it has TRACE_PROCESSES, a new process takes the place of the one that was silent for
 * longest. */
struct trace {
    ARRAY(struct trace_process *) processes; /* in the order of their first lines */
    uint64_t processes_dropped;
};

/* Takes any line of a log, with or without prefixes and colours, and returns whether it was the runtime's. Numbers must
 * rise from 1. `stream` tells apart the lines that a prefix shows to be of different jobs, tests or ranks. */
bool trace_read_line(struct trace *trace, uint64_t stream, const char *line, uint64_t number);
/* Copies the process's calls as they stand, for import_write. The caller frees the copy's array. */
struct observed_process trace_copy_calls(const struct trace_process *process);
void trace_free(struct trace *trace);
