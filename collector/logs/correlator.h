/* Keeps each incident open while its log events come in, and then gives it to the listener once. */
#pragma once

#include "collector/logs/correlate.h"

enum { LOG_OPEN_INCIDENTS = 32, LOG_NEAR_LINES = 200 };

/* All zeros but for the listener is an empty one. */
struct log_correlator {
    struct log_listener listener;
    size_t count;
    struct log_open_incident open[LOG_OPEN_INCIDENTS]; /* the oldest first */
};

void log_correlator_add(struct log_correlator *correlator, const struct log_event *event);
bool log_correlator_would_join(struct log_correlator *correlator, const struct log_event *event);
/* Returns the lead event of the incident that this event would join, or null. */
struct log_event *log_correlator_lead_for(struct log_correlator *correlator, const struct log_event *event);
/* Returns the lead of the newest open GPU failure that was reported by a process which may also have written this line,
 * or null. */
struct log_event *log_correlator_latest(struct log_correlator *correlator, const struct log_line *line);
/* Notes that the processes which may have written to that stream have ended. */
void log_correlator_end_processes(struct log_correlator *correlator, const struct log_origin *origin);
/* Takes a line of a trace, and keeps open each verdict whose test's output that may be. */
void log_correlator_await_output(struct log_correlator *correlator, uint64_t line);
/* Notes that the reset of that GPU is over. An empty `pci` means every GPU. */
void log_correlator_end_reset(struct log_correlator *correlator, const char *pci);
/* Gives the listener the incidents whose last event is too far above this line. */
void log_correlator_age(struct log_correlator *correlator, uint64_t line);
void log_correlator_flush(struct log_correlator *correlator);
