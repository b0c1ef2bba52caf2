#include "supervisor/process/kernel_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL_DEVICE "/dev/kmsg"
#define SILENCE (5 * SECOND) /* a reset's lines come seconds apart */

enum { READS_AT_ONCE = 2000 };

static const struct kernel_batch *batch_of(const struct kernel_watch *watch, uint64_t line) {
    uint64_t oldest = watch->batch_count > KERNEL_WATCH_BATCHES ? watch->batch_count - KERNEL_WATCH_BATCHES : 0;
    uint64_t index = watch->batch_count - 1;
    while (index > oldest && watch->batches[index % KERNEL_WATCH_BATCHES].first_line > line)
        index--;
    return &watch->batches[index % KERNEL_WATCH_BATCHES];
}

static void note_hang(struct kernel_watch *watch, const struct log_incident *incident) {
    if (!incident || !incident->from_system || !*incident->pci ||
        strncasecmp(watch->pci, incident->pci, strlen(incident->pci)) != 0)
        return;
    watch->saw_hang |= incident->has_reset;
}

static void take_incident(void *context, const struct log_incident *incident) {
    struct kernel_watch *watch = context;
    const struct kernel_batch *batch = batch_of(watch, incident->line);
    note_hang(watch, incident);
    kernel_log_add(watch->log, &(struct kernel_event){*incident, true, (int64_t)(batch->before - watch->began),
                                                      KERNEL_LOG_TOLERANCE + (batch->before - batch->after), true});
}

static void take_notice(void *context, const char *name) {
    kernel_log_notice(((struct kernel_watch *)context)->log, name);
}

/* Containers often put /dev/null, or the console, in the place of the real device. */
static const char *open_log(const char *path, int *descriptor) {
    static const dev_t kmsg = 1 << 8 | 11;
    struct stat status;
    *descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*descriptor < 0)
        return strerror(errno);
    if (fstat(*descriptor, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || (S_ISCHR(status.st_mode) && status.st_rdev == kmsg)))
        return NULL;
    close(*descriptor);
    return "it is not a file, a pipe or the kernel's log device";
}

bool kernel_watch_open(struct kernel_watch *watch, struct kernel_log *log, const char *path, struct error *error) {
    const char *problem = open_log(path ? path : KERNEL_DEVICE, &watch->descriptor);
    if (problem && path)
        return error_set(error, "cannot read --kernel-log %s: %s", path, problem);
    if (problem) {
        TEXT_SET(log->problem, KERNEL_DEVICE ": %s", problem);
        return true;
    }
    lseek(watch->descriptor, 0, SEEK_END);
    TEXT_SET(log->source, "%s", path ? path : KERNEL_DEVICE);
    watch->log = log;
    watch->reader = log_reader_new((struct log_listener){take_incident, take_notice, watch});
    watch->read_at = clock_now();
    return true;
}

void kernel_watch_begin(struct kernel_watch *watch, const char *pci, uint64_t began) {
    TEXT_SET(watch->pci, "%s", pci);
    watch->began = began;
    watch->has_begun = true;
}

static void take_bytes(struct kernel_watch *watch, const char *bytes, size_t length, uint64_t now) {
    if (!watch->batch_count || batch_of(watch, UINT64_MAX)->before != now)
        watch->batches[watch->batch_count++ % KERNEL_WATCH_BATCHES] =
            (struct kernel_batch){watch->lines + 1, watch->read_at, now};
    for (size_t i = 0; i < length; i++)
        watch->lines += bytes[i] == '\n';
    log_reader_feed(watch->reader, bytes, length);
    watch->is_holding = true;
}

void kernel_watch_read(struct kernel_watch *watch) {
    char block[16384]; /* the device refuses a read that is shorter than its record */
    uint64_t now = clock_now();
    if (!watch->reader || !watch->has_begun)
        return;
    for (int reads = 0; reads < READS_AT_ONCE; reads++) {
        ssize_t length = read(watch->descriptor, block, sizeof block);
        if (length > 0)
            take_bytes(watch, block, (size_t)length, now);
        else if (length < 0 && errno == EPIPE)
            TEXT_SET(watch->log->problem, "lines were overwritten before they were read");
        else
            break;
    }
    watch->read_at = now;
    note_hang(watch, log_reader_pending(watch->reader));
    if (watch->is_holding && now - batch_of(watch, UINT64_MAX)->before > SILENCE) {
        log_reader_flush(watch->reader);
        watch->is_holding = false;
    }
}

void kernel_watch_close(struct kernel_watch *watch) {
    if (!watch->reader)
        return;
    kernel_watch_read(watch);
    log_reader_flush(watch->reader);
    log_reader_free(watch->reader);
    close(watch->descriptor);
    watch->reader = NULL;
}
