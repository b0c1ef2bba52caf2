#include "supervisor/campaign/trial_status.h"

#include "collector/findings/rate.h"
#include "collector/report/report.h"
#include "collector/run/summary.h"

#include <stdarg.h>
#include <string.h>

void status_init(struct status *status, uint64_t planned, void (*describe)(const void *, struct text *),
                 const void *context) {
    *status = (struct status){.began = clock_now(), .planned = planned, .describe = describe, .context = context};
    progress_init(&status->progress);
}

uint64_t status_elapsed(const struct status *status) {
    return clock_now() - status->began;
}

void status_tick(struct status *status) {
    struct progress *progress = &status->progress;
    uint64_t elapsed = status_elapsed(status);
    struct text line = {0};
    if (!progress_is_due(progress, elapsed))
        return;
    status->describe(status->context, &line);
    progress_draw(progress, elapsed, status->planned, text_string(&line));
    text_free(&line);
}

void status_say(struct status *status, const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    progress_say(&status->progress, line);
}

void status_say_runtime(struct status *status, const char *verb, const struct campaign *campaign) {
    struct text target_runtime = {0};
    json_t *summary = summary_of_run(&campaign->run);
    report_print_runtime(summary, &target_runtime);
    status_say(status, "%s %s", verb, text_string(&target_runtime));
    json_decref(summary);
    text_free(&target_runtime);
}

struct units_text status_percent(double share) {
    struct units_text percent;
    TEXT_SET(percent.text, "%.3g%%", 100 * share);
    return percent;
}

void status_print_count(uint64_t count, const char *noun, struct text *text) {
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    text_print(text, "%s %s%s", units_count(count).text, noun, count == 1 ? "" : plural);
}

void status_print_rate(struct tally tally, const char *unit, struct text *text) {
    text_print(text, "%s of ", units_count(tally.hits).text);
    status_print_count(tally.trials, unit, text);
    if (!tally.trials)
        return;
    struct interval interval = rate_interval(tally.hits, tally.trials);
    text_print(text, " (%s; 95%% interval: %s to %s)", status_percent((double)tally.hits / (double)tally.trials).text,
               status_percent(interval.low).text, status_percent(interval.high).text);
}
