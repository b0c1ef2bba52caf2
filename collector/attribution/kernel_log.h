/* The GPU events of the kernel's log, and whose each was (docs/reference/attribution.md). */
#pragma once

#include "collector/findings/known.h"
#include "collector/logs/log.h"
#include "lib/base/clock.h"

#include <jansson.h>

/* How far the driver's line may be from what a worker saw. */
#define KERNEL_LOG_TOLERANCE (2 * SECOND)

/* How the kernel names our processes. It keeps 15 bytes of a name. */
#define KERNEL_LOG_WORKER "hipshake-worker"
#define KERNEL_LOG_FUZZER "hipshake-fuzz-"

struct kernel_event {
    struct log_incident incident;
    bool has_time;
    int64_t elapsed;    /* since the run's start */
    uint64_t tolerance; /* of that */
    bool was_followed;  /* so it was no later than that */
};

/* All zeros is one that nobody has tried to read. */
struct kernel_log {
    char source[256], problem[256];
    ARRAY(struct kernel_event) events;
    uint64_t foreign_events; /* of those, the ones that name another program */
    uint64_t left_out, outside;
    json_t *notices;
};

/* Whether it names a process that is neither a worker nor a fuzz target. That may still be a user's command. */
bool kernel_event_is_foreign(const struct kernel_event *event);

/* Keeps only what the system said of a GPU, and only so many. */
void kernel_log_add(struct kernel_log *log, const struct kernel_event *event);
void kernel_log_notice(struct kernel_log *log, const char *name);
void kernel_log_free(struct kernel_log *log);
/* Reads a saved log, and keeps the events that fall in the summary's run. */
bool kernel_log_read_file(struct kernel_log *log, const char *path, const json_t *summary, struct error *error);

/* What a new finding is held against; the list may be null. */
struct kernel_known {
    const struct known *list;
    enum vendor vendor;
    int version;
};

/* Adds to the summary's `kernel_log`, from the workers and hits in its folder. An event of ours
 * adds to its worker's finding, or is a finding itself if the worker noticed nothing. */
bool kernel_log_attribute(const struct kernel_log *log, json_t *summary, struct kernel_known known,
                          struct error *error);
/* Likewise, but quickly, for a run that is still going: whose each event was is left open. */
void kernel_log_list(const struct kernel_log *log, json_t *summary);
