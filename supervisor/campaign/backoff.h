/* Slows a soak down while every worker fails at once. Pure. All zeros is one that holds nothing back. */
#pragma once

#include "lib/base/clock.h"

#include <stdbool.h>

#define BACKOFF_FIRST_PAUSE (100 * MILLISECOND)
#define BACKOFF_LONGEST_PAUSE (10 * SECOND)

struct backoff {
    uint64_t failures; /* in a row */
    uint64_t pause;    /* the last */
    uint64_t until;    /* nothing is to start before */
    uint64_t waited;   /* in all */
};

/* The pause doubles with each round of `workers` failures. */
void backoff_note_failure(struct backoff *backoff, unsigned workers, uint64_t now);
void backoff_note_success(struct backoff *backoff, uint64_t now);
bool backoff_holds(const struct backoff *backoff, uint64_t now);
/* How long it has held starts back, up to now. */
uint64_t backoff_waited(const struct backoff *backoff, uint64_t now);
