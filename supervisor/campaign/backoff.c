#include "supervisor/campaign/backoff.h"

#include <sys/param.h>

/* With few workers, some failures in a row are chance. */
enum { FEWEST_FAILURES = 8 };

void backoff_note_failure(struct backoff *backoff, unsigned workers, uint64_t now) {
    uint64_t enough = MAX(workers, FEWEST_FAILURES);
    if (++backoff->failures < enough)
        return;
    backoff->pause = MIN(BACKOFF_FIRST_PAUSE << MIN((backoff->failures - enough) / workers, 16), BACKOFF_LONGEST_PAUSE);
    backoff->waited = backoff_waited(backoff, now) + backoff->pause;
    backoff->until = now + backoff->pause;
}

void backoff_note_success(struct backoff *backoff, uint64_t now) {
    *backoff = (struct backoff){.waited = backoff_waited(backoff, now)};
}

bool backoff_holds(const struct backoff *backoff, uint64_t now) {
    return now < backoff->until;
}

uint64_t backoff_waited(const struct backoff *backoff, uint64_t now) {
    return backoff->waited - (backoff_holds(backoff, now) ? backoff->until - now : 0);
}
