#include "supervisor/campaign/race_window.h"

#include "collector/findings/race.h"

/* The level of the place's outermost frame in that function, or -1. */
static int level_of(const struct stall_place *place, uint32_t function) {
    int level = STALL_HIP_FRAMES - 1;
    while (level >= 0 && (!function || place->functions[level] != function))
        level--;
    return level;
}

static void swap_with_last(struct stall_search *search, size_t index) {
    uint32_t *lines = search->needed.list.items, line = lines[index];
    lines[index] = lines[search->needed.list.count - 1];
    lines[search->needed.list.count - 1] = line;
}

static uint32_t find_window(struct stall_search *search, const struct stall_place *places, size_t index) {
    swap_with_last(search, index);
    uint32_t function = window_find(&places[index], (struct window_host){search, stall_search_try_place});
    swap_with_last(search, index);
    return function;
}

static bool has_caller_in_common(const struct stall_place *place, uint32_t function, const struct stall_place *other) {
    for (int level = level_of(place, function) + 1; level < STALL_HIP_FRAMES; level++)
        if (level_of(other, place->functions[level]) >= 0)
            return true;
    return false;
}

/* Where two threads are held in the same code, the later stall may only keep a victim in place. If the earlier one's
 * window lies in a caller of that function, the caller has both. */
static uint32_t find_outermost(struct stall_search *search, const struct stall_place *places, size_t *chosen) {
    uint32_t function = find_window(search, places, *chosen);
    for (size_t i = *chosen; function && i-- > 0;) {
        const struct stall_place *place = &places[*chosen];
        uint32_t other = has_caller_in_common(place, function, &places[i]) ? find_window(search, places, i) : 0;
        if (level_of(place, other) > level_of(place, function)) {
            function = other;
            *chosen = i;
        }
    }
    return function;
}

uint32_t race_window_find(struct stall_search *search, const char *identity, struct stall_place *place) {
    const struct race_request *request = search->request;
    const struct child *failed = search->rerun->child;
    const struct race_functions *races = &request->memory->functions;
    struct stall_place places[RACE_MOST_STALLS] = {0};
    size_t chosen = search->needed.list.count - 1;
    for (size_t i = 0; i <= chosen; i++) {
        const struct schedule_stall *stall = race_find_stall(failed->journal_copy, search->needed.list.items[i]);
        places[i] = stall ? stall->place : places[i];
    }
    uint32_t function = race_other_side_of(failed, races, request->running->settings.config.library, identity);
    if (!function)
        function = find_outermost(search, places, &chosen);
    swap_with_last(search, chosen);
    *place = places[chosen];
    return function;
}
