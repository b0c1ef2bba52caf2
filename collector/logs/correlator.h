/* Holds incidents open while their voices come in, and gives each out once. */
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
/* The leading voice of the incident that this one would join; or null. */
struct log_event *log_correlator_lead_for(struct log_correlator *correlator, const struct log_event *event);
/* The newest open incident on the GPU that a process told of, if that may be the line's writer; or null. */
struct log_event *log_correlator_latest(struct log_correlator *correlator, const struct log_line *line);
/* The processes that may have written to that stream are gone. */
void log_correlator_end_processes(struct log_correlator *correlator, const struct log_origin *origin);
/* `pci` may be empty. */
void log_correlator_end_reset(struct log_correlator *correlator, const char *pci);
/* Gives out those whose last voice is too far above this line. */
void log_correlator_age(struct log_correlator *correlator, uint64_t line);
void log_correlator_flush(struct log_correlator *correlator);
