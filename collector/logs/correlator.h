/* Holds incidents open while their voices come in, and gives each out once. */
#pragma once

#include "collector/logs/correlate.h"

enum { LOG_OPEN_INCIDENTS = 32, LOG_NEAR_LINES = 200 };

/* All zeros but for the listener is an empty one. */
struct log_joiner {
    struct log_listener listener;
    size_t count;
    struct log_chorus open[LOG_OPEN_INCIDENTS]; /* the oldest first */
};

void log_joiner_add(struct log_joiner *joiner, const struct log_voice *voice);
bool log_joiner_would_join(struct log_joiner *joiner, const struct log_voice *voice);
/* The leading voice of the incident that this one would join; or null. */
struct log_voice *log_joiner_lead_for(struct log_joiner *joiner, const struct log_voice *voice);
/* The newest open incident on the GPU that a process told of, if that may be the line's writer; or null. */
struct log_voice *log_joiner_latest(struct log_joiner *joiner, const struct log_line *line);
/* The processes that may have written to that stream are gone. */
void log_joiner_end_processes(struct log_joiner *joiner, const struct log_origin *origin);
/* `pci` may be empty. */
void log_joiner_end_reset(struct log_joiner *joiner, const char *pci);
/* Gives out those whose last voice is too far above this line. */
void log_joiner_age(struct log_joiner *joiner, uint64_t line);
void log_joiner_flush(struct log_joiner *joiner);
