/* Gathers the events. kernel_tie.c says whose they were. */
#include "collector/kernel_log.h"

#include "collector/json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_EVENTS = 1000 };
/* The kernel stamps its lines with a clock that NTP doesn't steer: this allows it 100 parts in a million. */
#define DRIFT_DIVISOR 10000
/* Thirty years. */
#define LONGEST INT64_C(1000000000)

static bool is_event(const struct log_incident *incident) {
    return incident->from_system && text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-");
}

void kernel_log_add(struct kernel_log *log, const struct kernel_event *event) {
    if (!is_event(&event->incident))
        return;
    if (log->events.count < MOST_EVENTS)
        *ARRAY_PUSH(log->events) = *event;
    else
        log->left_out++;
}

void kernel_log_notice(struct kernel_log *log, const char *name) {
    if (!log->notices)
        log->notices = json_object();
    json_add_count(log->notices, name, 1);
}

void kernel_log_free(struct kernel_log *log) {
    ARRAY_FREE(log->events);
    json_decref(log->notices);
    *log = (struct kernel_log){0};
}

struct reading {
    struct kernel_log *log;
    int64_t unix_start, uptime_start, length; /* in nanoseconds */
    int64_t utc_offset;
};

static int64_t limited(int64_t value, int64_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* A date with no zone is in that of $TZ, or else in the run's. */
static int64_t elapsed_in_year(const struct reading *reading, const struct log_time *time, int year) {
    struct tm parts = {time->second, time->minute, time->hour, time->day, time->month - 1, year - 1900, .tm_isdst = -1};
    int64_t seconds = !time->has_zone && getenv("TZ")
                          ? mktime(&parts)
                          : timegm(&parts) - (time->has_zone ? time->zone : reading->utc_offset);
    return limited(seconds - reading->unix_start / (int64_t)SECOND, LONGEST) * (int64_t)SECOND -
           reading->unix_start % (int64_t)SECOND + time->nanosecond;
}

/* With no year, the nearest. */
static int64_t elapsed_by_date(const struct reading *reading, const struct log_time *time) {
    struct tm start;
    if (time->year || !gmtime_r(&(time_t){reading->unix_start / (int64_t)SECOND}, &start))
        return elapsed_in_year(reading, time, time->year);
    int64_t best = INT64_MAX;
    for (int year = start.tm_year + 1899; year <= start.tm_year + 1901; year++) {
        int64_t elapsed = elapsed_in_year(reading, time, year);
        best = llabs(elapsed) < llabs(best) ? elapsed : best;
    }
    return best;
}

/* A journal dates a line when it gets it. dmesg -T works the date out from the kernel's stamp, and drifts with it. */
static void set_time(const struct reading *reading, struct kernel_event *event) {
    const struct log_time *time = &event->incident.time;
    bool drifts = !time->has_date || (time->year && !time->has_zone);
    event->has_time = time->has_date || time->has_uptime;
    event->tolerance = KERNEL_LOG_TOLERANCE + (drifts ? (uint64_t)reading->uptime_start / DRIFT_DIVISOR : 0);
    if (time->has_date)
        event->elapsed = elapsed_by_date(reading, time);
    else if (time->has_uptime)
        event->elapsed = (int64_t)(time->uptime % (LONGEST * SECOND)) - reading->uptime_start;
}

static void take_incident(void *context, const struct log_incident *incident) {
    const struct reading *reading = context;
    struct kernel_event event = {*incident};
    set_time(reading, &event);
    if (event.has_time &&
        (event.elapsed < -(int64_t)event.tolerance || event.elapsed > reading->length + (int64_t)event.tolerance))
        reading->log->outside += is_event(incident);
    else
        kernel_log_add(reading->log, &event);
}

static bool feed_file(struct log_reader *reader, const char *path, struct error *error) {
    char block[1 << 16];
    int descriptor = open(strcmp(path, "-") == 0 ? "/dev/stdin" : path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, block, sizeof block);
    bool is_text = length <= 0 || !memchr(block, '\0', length < 512 ? (size_t)length : 512);
    for (; is_text && length > 0; length = read(descriptor, block, sizeof block))
        log_reader_feed(reader, block, (size_t)length);
    if (length < 0)
        error_format(error, "cannot read %s: %s", path, strerror(errno));
    else if (!is_text)
        error_format(error, "%s is not plain text: give the output of dmesg or journalctl -k, unpacked", path);
    if (descriptor >= 0)
        close(descriptor);
    return length == 0;
}

static int64_t nanoseconds_in(const json_t *clock, const char *key) {
    return limited((int64_t)json_get_count(clock, key), 4 * LONGEST * 1000000) * (int64_t)MICROSECOND;
}

bool kernel_log_read_file(struct kernel_log *log, const char *path, const json_t *summary, struct error *error) {
    const json_t *clock = json_object_get(summary, "clock");
    if (!json_object_get(clock, "uptime_us"))
        return error_set(error, "a kernel log goes with a soak or a replay, or with a merge of such runs of one boot");
    struct reading reading = {log, nanoseconds_in(clock, "unix_us"), nanoseconds_in(clock, "uptime_us"),
                              json_get_seconds(summary, "seconds"),
                              limited(json_integer_value(json_object_get(clock, "utc_offset")), 86400)};
    struct log_reader *reader = log_reader_new((struct log_listener){take_incident, NULL, &reading});
    bool done = feed_file(reader, path, error);
    log_reader_flush(reader);
    log_reader_free(reader);
    TEXT_SET(log->source, "%s", path);
    return done;
}
