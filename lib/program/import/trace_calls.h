/* Pairs the entries and the returns of one traced process, and keeps its latest calls. Pure. */
#pragma once

#include "lib/program/import/trace_line.h"

/* It keeps at least so many lasting calls, and so many others, and at most twice as many. */
enum { TRACE_LASTING_CALLS = 1 << 14, TRACE_OTHER_CALLS = 1 << 15 };

struct trace_open_call {
    size_t index;
    uint64_t microsecond;
    uint64_t may_have_ended; /* when a return came that could have been its own, or 0 */
};

/* All zeros is an empty one. Each function here also takes the process whose calls it follows. */
struct trace_calls {
    size_t lasting_count;
    ARRAY(struct trace_open_call) open; /* the calls whose own return hasn't been read, the oldest first */
};

void trace_calls_enter(struct trace_calls *calls, struct observed_process *process, const struct trace_line *line,
                       const struct observed_function *function);
/* Returns the call that has returned, or null if its entry wasn't seen. */
const struct observed_call *trace_calls_return(struct trace_calls *calls, struct observed_process *process,
                                               const struct trace_line *line);
/* Whether a return with no entry is usual for this function, even in a whole trace. */
bool trace_calls_may_return_twice(const char *function);
/* The latest call that this thread may be in, or null. A thread of 0 is any. */
struct observed_call *trace_calls_current(const struct trace_calls *calls, const struct observed_process *process,
                                          uint64_t thread);
/* For a gap in the trace, in which the open calls may have returned. */
void trace_calls_end_all(struct trace_calls *calls, struct observed_process *process);
/* Drops the older half of the calls. */
void trace_calls_halve(struct trace_calls *calls, struct observed_process *process);
/* Ends the calls that returned without saying so, and gives each call a thread. The caller frees the copy's array. */
struct observed_process trace_calls_copy(const struct observed_process *process);
