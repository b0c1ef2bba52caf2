/* Follows the calls in an AMD_LOG_LEVEL trace, to say which was in flight. A trace can be most of a large log, so this
 * works on raw lines, without patterns. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOG_TRACE_KEYWORD " us: "

enum { LOG_TRACED_THREADS = 64 };

struct log_trace {
    size_t count;
    struct log_call {
        int pid;
        uint64_t tid, line;
        char name[64];
    } calls[LOG_TRACED_THREADS];
};

/* The start of what a line says, past the runtime's prefix. Of an entry or a return, it is only the function's name. */
struct log_trace_message {
    bool is_call, enters;
    const char *text; /* in `start` */
    char start[160];
};

void log_trace_read(struct log_trace *trace, const char *bytes, size_t length, uint64_t line,
                    struct log_trace_message *message);
/* Returns the call that the process entered last and has not left, or "". With a pid of 0, it returns "" unless all
 * calls in flight are of one process. */
const char *log_trace_in_flight(const struct log_trace *trace, int pid);
