#include "repro/search/window.h"

#include <string.h>

/* A stall inside a lock keeps the other thread out, so a window has gaps. */
enum { TRIES_ON_EACH_SIDE = 4 };

static bool is_in(const struct stall_place *place, uint32_t function) {
    for (size_t i = 0; i < STALL_HIP_FRAMES; i++)
        if (place->functions[i] == function)
            return true;
    return false;
}

/* The level of the innermost of `found`'s functions, from `level` outwards, that the place is in too. */
static size_t common_level(const struct stall_place *found, const struct stall_place *place, size_t level) {
    while (level < STALL_HIP_FRAMES && !(found->functions[level] && is_in(place, found->functions[level])))
        level++;
    return level;
}

static size_t count_shared_frames(const struct stall_place *one, const struct stall_place *other) {
    size_t count = 0;
    for (size_t i = 0; i < STALL_HIP_FRAMES && one->hip[i]; i++)
        for (size_t k = 0; k < STALL_HIP_FRAMES; k++)
            count += one->hip[i] == other->hip[k];
    return count;
}

/* A place at a block is in no survey, and the one that shares the most frames stands in for it. */
static size_t find_nearest(const struct stall_place *places, size_t count, const struct stall_place *found) {
    size_t nearest = 0, best = 0;
    for (size_t i = 0; i < count; i++) {
        size_t score = 4 * count_shared_frames(found, &places[i]) + (places[i].visit == found->visit) +
                       (memcmp(places[i].rocr, found->rocr, sizeof found->rocr) == 0) +
                       (places[i].functions[0] == found->functions[0]);
        nearest = score > best ? i : nearest;
        best = score > best ? score : best;
    }
    return nearest;
}

/* Goes one way from the place at `index`, and returns the level that the window reaches on that side. */
static size_t widen(const struct stall_place *places, size_t count, const struct stall_place *found, size_t index,
                    ptrdiff_t step, size_t level, struct window_host host) {
    for (unsigned misses = 0; (index += (size_t)step) < count && misses < TRIES_ON_EACH_SIDE;) {
        size_t common = common_level(found, &places[index], level);
        /* Places in ROCr come in long runs, and the hooks before and after its call stand for them. */
        if (common == level || *places[index].rocr)
            continue;
        if (common < STALL_HIP_FRAMES && host.fails_at(host.context, &places[index])) {
            level = common;
            misses = 0;
        } else {
            misses++;
        }
    }
    return level;
}

/* Such as a lock's own function, which says nothing of the race. */
static bool has_other_caller(const struct stall_place *places, size_t count, const struct stall_place *found) {
    for (size_t i = 0; i < count; i++)
        if (places[i].functions[0] == found->functions[0] && places[i].functions[1] != found->functions[1])
            return true;
    return false;
}

uint32_t window_find(const struct stall_place *places, size_t count, const struct stall_place *found,
                     struct window_host host) {
    if (!count || !*found->functions)
        return *found->functions;
    size_t index = find_nearest(places, count, found);
    size_t level = found->functions[1] && has_other_caller(places, count, found);
    level = widen(places, count, found, index - 1, 1, level, host);
    return found->functions[widen(places, count, found, index, -1, level, host)];
}
