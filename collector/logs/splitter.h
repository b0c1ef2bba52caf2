/* Cuts a stream into lines of bounded length, without their colour codes, and with plain spaces for no-break ones. A
 * carriage return ends a line too, as it does on a terminal, but only line feeds are counted. */
#pragma once

#include "collector/logs/keywords.h"

enum { LOG_LONGEST_LINE = 4096 };

/* All zeros but for the first three fields is a new one. */
struct log_splitter {
    /* Of a longer line, only the stretches around these are passed on. */
    const struct log_keywords *keywords;
    void (*line)(void *context, const char *bytes, size_t length, uint64_t number);
    void *context;

    uint64_t line_feeds;
    bool holds_lead; /* the last byte may begin a no-break space */
    size_t unfinished_length;
    char unfinished[LOG_LONGEST_LINE];
    /* GitLab's runner cuts lines anywhere, and marks the piece that continues one. */
    uint64_t held_number;
    size_t held_length;
    char held[LOG_LONGEST_LINE];
};

void log_splitter_feed(struct log_splitter *splitter, const char *bytes, size_t length);
void log_splitter_flush(struct log_splitter *splitter);
