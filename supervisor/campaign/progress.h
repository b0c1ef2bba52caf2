/* What a run says on stderr as it goes: one live line on a terminal, and otherwise a plain line now and then. */
#pragma once

#include "lib/base/text.h"

#include <stdint.h>

struct progress_fuzzing {
    bool is_on;
    uint64_t programs, blocks;
};

struct progress_figures {
    uint64_t elapsed, planned; /* `planned` is 0 where the run isn't timed */
    uint64_t starts, calls, device_bytes;
    size_t new_findings, known_findings;
    struct progress_fuzzing fuzzed;
};

struct progress {
    bool terminal, line_is_open;
    uint64_t shown_at, calls_shown, programs_shown, interval;
};

void progress_init(struct progress *progress);
bool progress_is_due(const struct progress *progress, uint64_t elapsed);
/* The time, and then the caller's words. `planned` may be 0. */
void progress_draw(struct progress *progress, uint64_t elapsed, uint64_t planned, const char *words);
void progress_show(struct progress *progress, const struct progress_figures *figures);
/* A line that stays, made safe for a terminal. */
void progress_say(struct progress *progress, const char *line);
void progress_clear(struct progress *progress);
