/* Holds the lines of a trace until a failure needs them, since reading every call would make a large log slow. When it
 * is full it forgets the oldest lines, and last those that make objects or start a process. */
#pragma once

#include "collector/logs/prefix.h"
#include "collector/logs/trace.h"
#include "lib/program/import/trace.h"

/* All zeros is an empty one. */
struct log_backlog {
    bool forgets_nothing; /* it reads its lines when it is full, and is slower for that */
    struct trace trace;   /* of the lines that have been read */

    /* The rest is private. */
    struct log_shelf {
        struct text older, newer;
        uint64_t forgotten_until; /* the sequence number of the last line that it forgot */
        uint64_t older_until, newer_until;
    } shelves[TRACE_WORTHS];
    uint64_t sequence, entries, entries_read, lasting_gap_noted;
    struct text printable;
};

/* `message` is what log_trace_read made of the line. */
void log_backlog_add(struct log_backlog *backlog, const char *bytes, size_t length, uint64_t number,
                     const struct log_trace_message *message);
/* Notes that the processes which may have written to that stream have ended. */
void log_backlog_end_processes(struct log_backlog *backlog, const struct log_origin *origin, uint64_t number);
/* Brings `trace` up to date. */
void log_backlog_read(struct log_backlog *backlog);
/* Returns the traced process that had the incident, or null. It is valid until the next line is added. `is_guess` says
 * whether another process fits as well. */
const struct trace_process *log_backlog_find(struct log_backlog *backlog, const struct log_incident *incident,
                                             bool *is_guess);
/* It can then take another log. Lines that have not been read are dropped. */
void log_backlog_free(struct log_backlog *backlog);

/* The value for a log_writer_mark's `stream`. */
uint64_t log_backlog_stream(const struct log_origin *origin);
