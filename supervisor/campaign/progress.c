#include "supervisor/campaign/progress.h"

#include "lib/base/clock.h"
#include "lib/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void progress_init(struct progress *progress) {
    const char *term = getenv("TERM");
    const char *ci = getenv("CI");
    bool terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0) && !(ci && *ci);
    *progress = (struct progress){terminal, .interval = terminal ? SECOND / 2 : 5 * SECOND};
}

bool progress_is_due(const struct progress *progress, uint64_t elapsed) {
    return elapsed - progress->shown_at >= progress->interval;
}

/* A line that wraps can't be redrawn. */
static int usable_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

static struct units_text whole_seconds(uint64_t time) {
    return time < SECOND ? (struct units_text){"0s"} : units_duration(time - time % SECOND);
}

void progress_draw(struct progress *progress, uint64_t elapsed, uint64_t planned, const char *words) {
    struct text line = {0};
    text_print(&line, "%s", whole_seconds(elapsed).text);
    if (planned)
        text_print(&line, "/%s", units_exact_duration(planned).text);
    text_print(&line, "  ");
    text_add_printable(&line, words, strlen(words));
    if (progress->terminal)
        fprintf(stderr, "\r%.*s\033[K", usable_width(), text_string(&line));
    else
        fprintf(stderr, "%s\n", text_string(&line));
    text_free(&line);
    progress->line_is_open = progress->terminal;
    progress->shown_at = elapsed;
    /* Often at first, then once a minute: enough to keep a CI job from being taken for dead. */
    if (!progress->terminal)
        progress->interval = progress->interval < 30 * SECOND ? 2 * progress->interval : 60 * SECOND;
}

void progress_show(struct progress *progress, const struct progress_figures *figures) {
    struct text line = {0};
    double seconds = (double)(figures->elapsed - progress->shown_at) / SECOND;
    uint64_t calls = figures->calls > progress->calls_shown ? figures->calls - progress->calls_shown : 0;
    struct units_text rate = units_count((uint64_t)((double)calls / seconds));
    if (figures->fuzzed.is_on)
        text_print(
            &line, "%s programs/s  %s calls/s  %s blocks",
            units_count((uint64_t)((double)(figures->fuzzed.programs - progress->programs_shown) / seconds)).text,
            rate.text, units_count(figures->fuzzed.blocks).text);
    else
        text_print(&line, "%s starts  %s calls/s  %s memory", units_count(figures->starts).text, rate.text,
                   units_size(figures->device_bytes).text);
    text_print(&line, "  findings: %zu new, %zu known", figures->new_findings, figures->known_findings);
    progress_draw(progress, figures->elapsed, figures->planned, text_string(&line));
    text_free(&line);
    progress->calls_shown = figures->calls;
    progress->programs_shown = figures->fuzzed.programs;
}

void progress_clear(struct progress *progress) {
    if (progress->line_is_open)
        fputs("\r\033[K", stderr);
    progress->line_is_open = false;
}

void progress_say(struct progress *progress, const char *line) {
    struct text printable = {0};
    text_add_printable(&printable, line, strlen(line));
    progress_clear(progress);
    fprintf(stderr, "%s\n", text_string(&printable));
    text_free(&printable);
}
