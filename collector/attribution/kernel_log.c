/* Gathers the GPU events of the kernel's log. kernel_attribution.c decides whose they were. */
#include "collector/attribution/kernel_log.h"

#include "collector/json.h"
#include "collector/logs/pattern.h"
#include "lib/base/encoding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MOST_EVENTS = 1000 };
/* The kernel stamps its lines with a clock that NTP doesn't steer: this allows it 100 parts in a million. */
#define DRIFT_DIVISOR 10000
/* A run that was killed went on past its last summary, perhaps stuck behind a worker in the driver. */
#define TIME_AFTER_SUMMARY ((int64_t)(60 * SECOND))
/* Thirty years. */
#define LONGEST INT64_C(1000000000)

static bool is_event(const struct log_incident *incident) {
    return incident->from_system && text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-");
}

bool kernel_event_is_foreign(const struct kernel_event *event) {
    const char *name = event->incident.process;
    return *name && strcmp(name, KERNEL_LOG_WORKER) != 0 && !text_starts_with(name, KERNEL_LOG_FUZZER);
}

/* Other programs' events have a limit of their own, so that they can't crowd out ours. */
void kernel_log_add(struct kernel_log *log, const struct kernel_event *event) {
    bool is_foreign = kernel_event_is_foreign(event);
    if (!is_event(&event->incident))
        return;
    if ((is_foreign ? log->foreign_events : log->events.count - log->foreign_events) == MOST_EVENTS) {
        log->left_out++;
        return;
    }
    *ARRAY_PUSH(log->events) = *event;
    log->foreign_events += is_foreign;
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
    int64_t resumed_after; /* the summary's clock is valid only from then on */
};

static int64_t limited(int64_t value, int64_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* A date with no zone is taken to be in the zone of $TZ, or else in the run's. */
static int64_t elapsed_in_year(const struct reading *reading, const struct log_time *time, int year) {
    struct tm parts = {time->second, time->minute, time->hour, time->day, time->month - 1, year - 1900, .tm_isdst = -1};
    int64_t seconds = !time->has_zone && getenv("TZ")
                          ? mktime(&parts)
                          : timegm(&parts) - (time->has_zone ? time->zone : reading->utc_offset);
    return limited(seconds - reading->unix_start / (int64_t)SECOND, LONGEST) * (int64_t)SECOND -
           reading->unix_start % (int64_t)SECOND + time->nanosecond;
}

/* A date with no year gets the year that puts it nearest to the run's start. */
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
    event->tolerance = KERNEL_LOG_TOLERANCE +
                       (drifts ? (uint64_t)(reading->uptime_start + reading->resumed_after) / DRIFT_DIVISOR : 0);
    if (time->has_date)
        event->elapsed = elapsed_by_date(reading, time);
    else if (time->has_uptime)
        event->elapsed = (int64_t)(time->uptime % (LONGEST * SECOND)) - reading->uptime_start;
}

static void take_incident(void *context, const struct log_incident *incident) {
    const struct reading *reading = context;
    struct kernel_event event = {*incident};
    set_time(reading, &event);
    if (event.has_time && (event.elapsed < reading->resumed_after - (int64_t)event.tolerance ||
                           event.elapsed > reading->length + (int64_t)event.tolerance))
        reading->log->outside += is_event(incident);
    else
        kernel_log_add(reading->log, &event);
}

/* A dmesg that was refused leaves an empty file or its complaint, which must not pass for a quiet log. */
static bool check_start(const char *path, const char *start, size_t length, struct error *error) {
    if (encoding_find_binary(start, length < 512 ? length : 512))
        return error_set(error, "%s is not plain text: give the output of dmesg or journalctl -k, unpacked", path);
    return log_find(
               "amdgpu|NVRM|\\bkernel: |Linux version|\\d\\.\\d{6}\\] |\\d:\\d\\d \\d{4}\\] |\\d,\\d{6}[-+]\\d|\\d,-;",
               start, NULL) ||
           error_set(error, "%s has no lines of the kernel's: give the output of dmesg or journalctl -k", path);
}

static bool feed_stream(struct log_reader *reader, FILE *file, const char *path, struct error *error) {
    char block[1 << 16];
    struct text pending = {0}, utf8 = {0};
    size_t length = fread(block, 1, sizeof block, file);
    struct encoding encoding = encoding_of(block, length);
    bool good = true;
    for (bool is_first = true; good && !ferror(file); is_first = false) {
        size_t skip = is_first ? encoding.mark_length : 0;
        text_clear(&utf8);
        text_add(encoding.name ? &pending : &utf8, block + skip, length - skip);
        good = encoding_convert(encoding.name, &pending, !length, &utf8, error);
        if (!good)
            error_prefix(error, "%s: ", path);
        good = good && (!is_first || check_start(path, text_string(&utf8), utf8.length, error));
        if (!good || !length)
            break;
        log_reader_feed(reader, text_string(&utf8), utf8.length);
        length = fread(block, 1, sizeof block, file);
    }
    text_free(&pending);
    text_free(&utf8);
    return good;
}

static bool feed_file(struct log_reader *reader, const char *path, struct error *error) {
    FILE *file = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "re");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool good = feed_stream(reader, file, path, error);
    if (ferror(file))
        good = error_set(error, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return good;
}

static int64_t nanoseconds_in(const json_t *clock, const char *key) {
    return limited(json_integer_value(json_object_get(clock, key)), 4 * LONGEST * 1000000) * (int64_t)MICROSECOND;
}

bool kernel_log_read_file(struct kernel_log *log, const char *path, const json_t *summary, struct error *error) {
    const json_t *clock = json_object_get(summary, "clock");
    if (!json_object_get(clock, "uptime_us"))
        return error_set(error, "a kernel log goes with a soak or a replay, or with a merge of such runs of one boot");
    struct reading reading = {log,
                              nanoseconds_in(clock, "unix_us"),
                              nanoseconds_in(clock, "uptime_us"),
                              json_get_seconds(summary, "seconds") +
                                  (json_get_flag(summary, "complete") ? 0 : TIME_AFTER_SUMMARY),
                              limited(json_integer_value(json_object_get(clock, "utc_offset")), 86400),
                              json_get_seconds(summary, "resumed_after")};
    struct log_reader *reader = log_reader_new((struct log_listener){take_incident, NULL, &reading});
    bool done = feed_file(reader, path, error);
    log_reader_flush(reader);
    log_reader_free(reader);
    TEXT_SET(log->source, "%s", path);
    return done;
}
