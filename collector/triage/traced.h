/* What a trace adds to a finding from a log: its process's program, last lines and facts. */
#pragma once

#include "collector/logs/log.h"
#include "lib/program/import/import.h"
#include "lib/program/import/trace.h"

#include <jansson.h>

#define TRACED_MIXED                                                                                                   \
    "its lines are mixed with those of another process, and name no pid that tells them apart. Set "                   \
    "AMD_LOG_LEVEL_FILE, which gives each process a file of its own"

/* All zeros is an empty one. */
struct traced {
    json_t *facts;             /* a finding's `trace` */
    json_t *owner;             /* of the incident's address, or null */
    struct text program, tail; /* both are empty if the process is mixed with another */
    struct import_report report;
};

/* `source` names the log. `incident` may be null. Secrets are removed from all of it. */
void traced_describe(struct traced *traced, const struct trace_process *process, const char *source,
                     const struct log_incident *incident);
void traced_free(struct traced *traced);
