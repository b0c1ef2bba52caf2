#include "repro/search/window.h"

#include <string.h>

enum { MOST_VISITS = 8 };

/* The function may be called in a loop, and it isn't known in which round the race was. */
static bool fails_in_some_round(struct stall_place place, uint32_t likeliest, struct window_host host) {
    place.visit = likeliest;
    enum window_answer answer = host.stall_at(host.context, &place);
    for (place.visit = 1; place.visit <= MOST_VISITS && answer != WINDOW_FAILS; place.visit++)
        if (place.visit != likeliest && (answer = host.stall_at(host.context, &place)) == WINDOW_NOT_REACHED)
            break;
    return answer == WINDOW_FAILS;
}

/* Whether the window is still open when the function of that level returns, or is already when it begins. */
static bool reaches_beyond(const struct stall_place *found, size_t level, struct window_host host) {
    struct stall_place at_return = {.by = STALL_AT_INSTRUCTION}, at_entry = at_return;
    size_t callers = (STALL_HIP_FRAMES - level - 1) * sizeof *found->hip;
    memcpy(at_return.hip, found->hip + level + 1, callers);
    memcpy(at_entry.hip + 1, found->hip + level + 1, callers);
    *at_entry.hip = found->functions[level];
    return fails_in_some_round(at_return, found->visit, host) || fails_in_some_round(at_entry, found->visit, host);
}

uint32_t window_find(const struct stall_place *found, struct window_host host) {
    size_t level = 0;
    while (level + 1 < STALL_HIP_FRAMES && found->hip[level + 1] && reaches_beyond(found, level, host))
        level++;
    return found->functions[level];
}
