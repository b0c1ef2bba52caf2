/* Takes off what CI systems, launchers, loggers and journals put before a line, and keeps what it says of who wrote
 * the line and when. */
#pragma once

#include "collector/log/log.h"

/* Times can be compared only on one clock: a CI system stamps old kernel lines with the time it printed them. */
enum log_clock { LOG_CLOCK_WRAPPER, LOG_CLOCK_JOURNAL, LOG_CLOCK_UPTIME, LOG_CLOCK_RUNTIME, LOG_CLOCKS };

struct log_origin {
    char stream[48]; /* the labels of ranks and tests, which tell interleaved writers apart */
    int pid;
    double seconds[LOG_CLOCKS]; /* 0 where it is not known */
};

struct log_line {
    const char *text, *body; /* whole, and past its prefixes; both printable */
    uint64_t number;
    struct log_origin origin;
    struct log_time time;
};

/* The result borrows `text`. */
struct log_line log_line_parse(const char *text, uint64_t number);
/* False only if both have a label, and they differ. */
bool log_may_share_stream(const struct log_origin *one, const struct log_origin *other);
