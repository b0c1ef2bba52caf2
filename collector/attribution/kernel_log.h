/* The GPU events of the kernel's log, and whose each was (docs/reference/attribution.md). */
#pragma once

#include "collector/findings/known.h"
#include "collector/logs/log.h"
#include "lib/base/clock.h"

#include <jansson.h>

/* How far apart in time the driver's line and a worker's failure can be, and still be one event. */
#define KERNEL_LOG_TOLERANCE (2 * SECOND)

/* How the kernel names our processes. It keeps 15 bytes of a name. */
#define KERNEL_LOG_WORKER "hipshake-worker"
#define KERNEL_LOG_FUZZER "hipshake-fuzz-"

struct kernel_event {
    struct log_incident incident;
    bool has_time;
    int64_t elapsed;    /* since the run's start */
    uint64_t tolerance; /* how far `elapsed` may be off */
    bool was_followed;  /* it was read live, so it happened no later than `elapsed` */
};

/* All zeros means that no attempt was made to read the log. */
struct kernel_log {
    char source[256], problem[256];
    ARRAY(struct kernel_event) events;
    uint64_t foreign_events; /* of those, the ones that name another program */
    uint64_t left_out, outside;
    json_t *notices;
};

/* Whether it names a process that is neither a worker nor a fuzz target. That may still be a user's command. */
bool kernel_event_is_foreign(const struct kernel_event *event);

/* Adds the event if it is the kernel's report of a GPU failure, up to a limit. */
void kernel_log_add(struct kernel_log *log, const struct kernel_event *event);
void kernel_log_notice(struct kernel_log *log, const char *name);
void kernel_log_free(struct kernel_log *log);
/* Reads a saved log, and keeps the events that fall in the summary's run. */
bool kernel_log_read_file(struct kernel_log *log, const char *path, const json_t *summary, struct error *error);

/* The known list for findings that come from the log alone. `list` may be null. */
struct kernel_known {
    const struct known *list;
    enum vendor vendor;
    int version;
};

/* Adds the events to the summary's `kernel_log`, and attributes each by the workers and hits in the run's folder. An
 * event of ours is attached to its worker's finding, or becomes a finding itself if the worker noticed nothing. */
bool kernel_log_attribute(const struct kernel_log *log, json_t *summary, struct kernel_known known,
                          struct error *error);
/* Adds the events without attributing them, which is quick enough for a run that is still going. */
void kernel_log_list(const struct kernel_log *log, json_t *summary);
