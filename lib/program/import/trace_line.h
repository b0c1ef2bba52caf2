/* The parts of one line that HIP prints with AMD_LOG_LEVEL. Pure. */
#pragma once

#include "lib/program/import/observed.h"

enum trace_line_kind { TRACE_REMARK, TRACE_ENTRY, TRACE_RETURN };

/* It borrows the line. */
struct trace_line {
    const char *text;    /* past the prefixes of a CI system */
    const char *message; /* past the runtime's own */
    unsigned level;      /* or 0, if that was cut off */
    uint64_t microsecond;
    int pid;         /* or 0 */
    uint64_t thread; /* or 0 */
    enum trace_line_kind kind;
    char function[OBSERVED_NAME]; /* of an entry or a return */
    const char *rest;             /* an entry's arguments, or a return's status and results */
    uint64_t time;                /* the reader sets it */
};

/* Returns false for a line that isn't the runtime's. */
bool trace_line_parse(const char *text, struct trace_line *line);
/* The microsecond at which a return's call began, or 0 if the line gives no duration. */
uint64_t trace_line_began(const struct trace_line *line);
