/* Takes off what CI systems, launchers, loggers and journals put before a line, and keeps what it says of who wrote
 * the line and when. */
#pragma once

#include "collector/logs/log.h"
#include "lib/base/text.h"

/* Times can be compared only on one clock: a CI system stamps old kernel lines with the time it printed them. */
enum log_clock { LOG_CLOCK_WRAPPER, LOG_CLOCK_JOURNAL, LOG_CLOCK_UPTIME, LOG_CLOCK_RUNTIME, LOG_CLOCKS };

struct log_origin {
    char stream[48]; /* the labels of ranks and tests, which tell interleaved writers apart */
    uint64_t source; /* a hash of the name of the job, container or build step; or 0 */
    int pid;
    double seconds[LOG_CLOCKS]; /* 0 where it is not known */
};

struct log_line {
    const char *text, *body; /* whole, and past its prefixes; both printable */
    /* In BuildKit's output, the line from its time on; or null. A failed step's last lines are printed again. */
    const char *step_output;
    bool may_be_reprinted;
    uint64_t number;
    struct log_origin origin;
    struct log_time time;
};

/* The result borrows `printable`, which is overwritten. */
struct log_line log_line_parse(struct text *printable, const char *bytes, size_t length, uint64_t number);
/* False only if both have a label or both a source, and they differ. */
bool log_may_share_stream(const struct log_origin *one, const struct log_origin *other);
