#include "collector/logs/prefix.h"

#include "collector/logs/pattern.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

#include <string.h>
#include <xxhash.h>

enum { DEEPEST = 12 };

static uint32_t nanoseconds_of(struct log_span fraction) {
    uint32_t nanoseconds = 0;
    for (size_t i = 0; i < 9; i++)
        nanoseconds = 10 * nanoseconds + (i < fraction.length ? (uint32_t)(fraction.start[i] - '0') : 0);
    return nanoseconds;
}

/* 0 for a name in another language. */
static int month_of(struct log_span name) {
    static const char *const names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (log_span_is(name, names[i]))
            return (int)i + 1;
    return 0;
}

/* `groups` are day, hour, minute, second and fraction. The result serves for gaps only, so months may be 31 days. */
static double read_date(struct log_time *time, int year, int month, const struct log_span *groups) {
    time->has_date = month >= 1 && month <= 12;
    time->year = year;
    time->month = month;
    time->day = log_span_int(groups[0]);
    time->hour = log_span_int(groups[1]);
    time->minute = log_span_int(groups[2]);
    time->second = log_span_int(groups[3]);
    time->nanosecond = nanoseconds_of(groups[4]);
    double days = (year * 12.0 + month) * 31 + time->day;
    return ((days * 24 + time->hour) * 60 + time->minute) * 60 + time->second + time->nanosecond / 1e9;
}

static double read_iso_date(struct log_time *time, const struct log_span *groups) {
    int zone = 3600 * log_span_int(groups[9]) + 60 * log_span_int(groups[10]);
    time->has_zone = groups[8].length > 0;
    time->zone = log_span_is(groups[8], "-") ? -zone : zone;
    return read_date(time, log_span_int(groups[1]), log_span_int(groups[2]), groups + 3);
}

static void take_wrapper_date(struct log_line *line, const struct log_span *groups) {
    struct log_time time = {0};
    line->origin.seconds[LOG_CLOCK_WRAPPER] = read_iso_date(&time, groups);
}

static void take_iso_date(struct log_line *line, const struct log_span *groups) {
    line->origin.seconds[LOG_CLOCK_JOURNAL] = read_iso_date(&line->time, groups);
}

static void take_named_date(struct log_line *line, const struct log_span *groups) {
    line->origin.seconds[LOG_CLOCK_JOURNAL] =
        read_date(&line->time, log_span_int(groups[7]), month_of(groups[1]), groups + 2);
}

static void set_uptime(struct log_line *line, uint64_t uptime) {
    line->time.has_uptime = true;
    line->time.uptime = uptime;
    line->origin.seconds[LOG_CLOCK_UPTIME] = (double)uptime / SECOND;
}

static void take_uptime(struct log_line *line, const struct log_span *groups) {
    set_uptime(line, log_span_number(groups[1], 10) * SECOND + nanoseconds_of(groups[2]));
}

static void take_kmsg(struct log_line *line, const struct log_span *groups) {
    set_uptime(line, log_span_number(groups[1], 10) * MICROSECOND);
}

static void take_label(struct log_line *line, const struct log_span *groups) {
    char *stream = line->origin.stream;
    size_t used = strlen(stream);
    if (used && used + 1 < sizeof line->origin.stream)
        stream[used++] = '/';
    log_span_copy(stream + used, sizeof line->origin.stream - used, groups[1]);
}

static void take_process(struct log_line *line, const struct log_span *groups) {
    take_label(line, groups);
    line->origin.pid = log_span_int(groups[1]);
}

static void take_source(struct log_line *line, const struct log_span *groups) {
    line->origin.source = XXH3_64bits_withSeed(groups[1].start, groups[1].length, line->origin.source);
}

/* Its time counts from the start of the step, so it is not kept. */
static void take_build_step(struct log_line *line, const struct log_span *groups) {
    line->step_output = groups[2].start;
    line->may_be_reprinted = !log_span_int(groups[1]);
    if (!line->may_be_reprinted)
        take_source(line, groups);
}

static void take_runtime(struct log_line *line, const struct log_span *groups) {
    line->origin.seconds[LOG_CLOCK_RUNTIME] = (double)log_span_number(groups[1], 10) / 1e6;
    if (groups[2].length)
        line->origin.pid = log_span_int(groups[2]);
}

#define CLOCK "(\\d\\d):(\\d\\d):(\\d\\d)(?:[.,](\\d+))?"
#define ISO_DATE "(\\d{4})-(\\d\\d)-(\\d\\d)[T ]" CLOCK "(?|(Z)|([-+])(\\d\\d):?(\\d\\d))?"
#define NAMED_DATE "([^\\s\\d]{3,12}) +(\\d\\d?) " CLOCK

/* The first prefix that matches is taken off the line, and then the table is tried again. */
static const struct prefix {
    const char *pattern;
    void (*take)(struct log_line *line, const struct log_span *groups);
} prefixes[] = {
    {"^" ISO_DATE " (?:\\S+ kernel: |(?=amdgpu|NVRM|\\[drm))", take_iso_date}, /* syslog, dmesg's iso form */
    {"^\\[?" ISO_DATE "\\]? (?:std(?:out|err) [FP] |[\\da-f]{2}[OE][ +])?", take_wrapper_date}, /* CI, containers */
    {"^\\[\\S+ " NAMED_DATE " (\\d{4})\\] ?", take_named_date},                                 /* dmesg -T */
    {"^" NAMED_DATE " \\S+ (?=[^\\s:]+: )", take_named_date},                                   /* journalctl */
    {"^(?:<\\d+>)?\\[ *(\\d{1,10})\\.(\\d{6})\\] ?(?:\\[ *[TC]\\d+\\] )?", take_uptime},        /* dmesg */
    {"^\\d+,\\d+,(\\d{1,16}),[^; ]*;", take_kmsg},                                              /* /dev/kmsg */
    {"^(?:\\[ *\\+\\d+\\.\\d+\\] |(?:\\S+ )?kernel: |kern *:\\w+ *: |##\\[\\w+\\])", NULL},
    {"^:\\d:[^:]*:\\d+ *: *(\\d+)d? us: *(?|\\[pid: *(\\d+) +tid:[^\\]]*\\]|(\\d+) *: \\[tid:[^\\]]*\\])? *",
     take_runtime},                                                           /* AMD_LOG_LEVEL */
    {"^ *(\\d{1,6}): ", take_label},                                          /* ctest, Slurm */
    {"^\\[(\\d+,\\d+)\\]<std(?:out|err)>: ?", take_label},                    /* Open MPI's tags */
    {"^\\[(?:rank|default)?(\\d+)\\]:? ?", take_label},                       /* MPICH, torchrun */
    {"^\\[[\\w.-]+:(\\d+)\\] ", take_process},                                /* Open MPI */
    {"^\\([\\w ]+ pid=(\\d+)[^)]*\\) ", take_process},                        /* vLLM, Ray */
    {"^[\\w.@-]+\\[(\\d+)\\]: (?!segfault)", take_process},                   /* a unit in the journal */
    {"^(?:DEBUG|INFO|WARNING|ERROR|CRITICAL) +[\\w.]+:[\\w.-]+:\\d+ ", NULL}, /* pytest */
    {"^\\[(pod/[\\w.-]+/[\\w.-]+)\\] ?", take_source},                        /* kubectl */
    {"^([A-Za-z][\\w.@-]*|\\d[\\w.-]*[-_]\\d+) +\\|(?: |$)", take_source},    /* docker compose */
    {"^(?|#(\\d+) (\\d+\\.\\d{1,3})|()(\\d\\.\\d{3}|\\d\\d\\.\\d\\d|\\d{3,5}\\.\\d))(?: |$)",
     take_build_step},                /* BuildKit */
    {"^\\??_bk;t=\\d{13}\\??", NULL}, /* Buildkite, where its control characters were lost */
};

static bool take_prefix(struct log_line *line) {
    struct log_match match;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (log_find(prefixes[i].pattern, line->body, &match)) {
            if (prefixes[i].take)
                prefixes[i].take(line, match.groups);
            line->body += match.groups[0].length;
            return true;
        }
    return false;
}

static const char *make_printable(struct text *printable, const char *bytes, size_t length) {
    text_clear(printable);
    for (const char *tab; (tab = memchr(bytes, '\t', length)); bytes = tab + 1) {
        text_add_printable(printable, bytes, (size_t)(tab - bytes));
        text_add(printable, " ", 1);
        length -= (size_t)(tab + 1 - bytes);
    }
    text_add_printable(printable, bytes, length);
    return text_string(printable);
}

/* `gh run view --log` puts the job and the step before a line, each with a tab. A step's log begins with a byte-order
 * mark. The names can be any words, so only the tabs in the original bytes show where they end. */
static void take_job_and_step(struct log_line *line, const char *bytes, size_t length) {
    struct log_match match;
    const char *first = memchr(bytes, '\t', length);
    const char *second = first ? memchr(first + 1, '\t', length - (size_t)(first + 1 - bytes)) : NULL;
    if (!second || first == bytes || (size_t)(second - bytes) >= strlen(line->text))
        return;
    const char *rest = line->text + (second + 1 - bytes);
    if (!log_find("^(?:\\xef\\xbb\\xbf|\\?{3})?(?=\\d{4}-\\d\\d-\\d\\dT)", rest, &match))
        return;
    line->origin.source = XXH3_64bits(bytes, (size_t)(first - bytes));
    line->body = rest + match.groups[0].length;
}

struct log_line log_line_parse(struct text *printable, const char *bytes, size_t length, uint64_t number) {
    const char *text = make_printable(printable, bytes, length);
    struct log_line line = {.text = text, .body = text, .number = number};
    take_job_and_step(&line, bytes, length);
    for (int depth = 0; depth < DEEPEST && take_prefix(&line);)
        depth++;
    return line;
}

bool log_may_share_stream(const struct log_origin *one, const struct log_origin *other) {
    if (one->source && other->source && one->source != other->source)
        return false;
    return !*one->stream || !*other->stream || strcmp(one->stream, other->stream) == 0;
}
