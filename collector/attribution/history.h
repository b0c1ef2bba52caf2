/* Writes and reads workers.jsonl, which has a coarse snapshot of every worker of a run. Other runs and the kernel log
 * are compared with it afterwards. `origin` is the run's start, on the clock that the snapshots' times use. */
#pragma once

#include "collector/attribution/worker_snapshot.h"
#include "collector/run/folder.h"
#include "lib/base/error.h"

#include <jansson.h>

#define HISTORY_FILE "workers.jsonl"
#define HISTORY_OLD_FILE "workers.old.jsonl"
#define HISTORY_FILES ((struct line_files){HISTORY_FILE, HISTORY_OLD_FILE})

/* `limit` is the size of a full file. */
bool history_append(const char *folder, uint64_t limit, const struct worker_snapshot *snapshot, const char *outcome,
                    uint64_t origin, struct error *error);

/* `take` becomes the owner of the snapshot's arrays. Workers come in the order in which they ended. */
struct history_reader {
    void (*take)(void *context, struct worker_snapshot *snapshot, const char *outcome);
    void *context;
    const char *run; /* the run's id, which each snapshot gets */
    uint64_t origin;
};

bool history_read(const char *folder, struct history_reader reader, struct error *error);

/* When the worker of a line ended, from the run's start. */
uint64_t history_end_of(const json_t *line);
/* The time of a line of incidents.jsonl. */
uint64_t history_time_of(const json_t *incident, uint64_t origin);
