#include "collector/run/series.h"

#include "lib/base/clock.h"

#define FIRST_STEP (250 * MILLISECOND)

static unsigned doublings_for(uint64_t length) {
    unsigned doublings = 0;
    while (length / (FIRST_STEP << doublings) >= SERIES_STEPS)
        doublings++;
    return doublings;
}

uint64_t series_step(uint64_t length) {
    return FIRST_STEP << doublings_for(length);
}

static void widen(struct series *series, unsigned doublings) {
    for (; series->doublings < doublings; series->doublings++)
        for (size_t i = 0; i < SERIES_STEPS; i++)
            series->counts[i] = 2 * i < SERIES_STEPS ? series->counts[2 * i] + series->counts[2 * i + 1] : 0;
}

void series_add(struct series *series, uint64_t elapsed, uint64_t count) {
    widen(series, doublings_for(elapsed));
    series->counts[elapsed / (FIRST_STEP << series->doublings)] += count;
}

json_t *series_json(const struct series *series, uint64_t length) {
    struct series wide = *series;
    widen(&wide, doublings_for(length));
    json_t *counts = json_array();
    for (size_t i = 0; i <= length / series_step(length); i++)
        json_array_append_new(counts, json_integer((json_int_t)(wide.counts[i] & INT64_MAX)));
    return counts;
}

json_t *series_over_time(const struct series *trials, uint64_t length) {
    return json_pack("{sfso}", "step_seconds", (double)series_step(length) / SECOND, "trials",
                     series_json(trials, length));
}
