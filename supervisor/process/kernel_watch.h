/* Follows the kernel's log while a run goes on. It only ever reads. */
#pragma once

#include "collector/attribution/kernel_log.h"
#include "lib/base/error.h"

enum { KERNEL_WATCH_BATCHES = 256 };

/* All zeros is one that watches nothing. It must not move once it is open. */
struct kernel_watch {
    struct log_reader *reader;
    struct kernel_log *log;
    int descriptor;
    char pci[32];  /* of our GPU */
    bool saw_hang; /* of that GPU */
    bool has_begun;
    bool is_holding; /* the reader may hold the lines of an incident that has not ended yet */
    uint64_t began, read_at, lines, batch_count;
    /* A line's time is that of its arrival: the kernel's stamps drift from every clock that a process can read. */
    struct kernel_batch {
        uint64_t first_line, after, before;
    } batches[KERNEL_WATCH_BATCHES];
};

/* Starts at the end of `path`, which it is an error not to be able to read. With no path it tries /dev/kmsg, and notes
 * in the log why it can't. */
bool kernel_watch_open(struct kernel_watch *watch, struct kernel_log *log, const char *path, struct error *error);
/* Nothing is read until this has named our GPU, and the time at which the run began. */
void kernel_watch_begin(struct kernel_watch *watch, const char *pci, uint64_t began);
void kernel_watch_read(struct kernel_watch *watch);
/* Reads what is left. It may be called again. */
void kernel_watch_close(struct kernel_watch *watch);
