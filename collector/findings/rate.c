#include "collector/findings/rate.h"

#include "collector/json.h"

#include <math.h>

/* The chance of `hits` or fewer, for a rate at or above hits / trials, where the terms fall away from the first. */
static double lower_tail(uint64_t hits, uint64_t trials, double rate) {
    double n = (double)trials;
    double k = (double)hits;
    double term = exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(rate) + (n - k) * log1p(-rate));
    double sum = term;
    for (uint64_t i = hits; i > 0 && term > sum * 1e-15; i--) {
        term *= (double)i / (double)(trials - i + 1) * (1 - rate) / rate;
        sum += term;
    }
    return sum;
}

static double upper_bound(uint64_t hits, uint64_t trials) {
    double low = (double)hits / (double)trials;
    double high = 1;
    for (int step = 0; hits < trials && step < 50; step++) {
        double middle = (low + high) / 2;
        if (lower_tail(hits, trials, middle) > 0.025)
            low = middle;
        else
            high = middle;
    }
    return high;
}

struct interval rate_interval(uint64_t hits, uint64_t trials) {
    return (struct interval){1 - upper_bound(trials - hits, trials), upper_bound(hits, trials)};
}

uint64_t rate_counted_trials(const json_t *summary) {
    return json_get_count(summary, json_object_get(summary, "trials_counted") ? "trials_counted" : "trials");
}

uint64_t rate_trials_for(const json_t *summary, const json_t *finding) {
    bool in_neighbour = json_object_get(summary, "user_command") && !json_get_flag(finding, "rate_of_command");
    return in_neighbour ? json_get_count(summary, "neighbour_trials_counted") : rate_counted_trials(summary);
}

json_t *rate_json(uint64_t hits, uint64_t trials, const char *unit) {
    struct interval interval = rate_interval(hits, trials);
    return json_pack("{sIsIsssfsf}", "hits", (json_int_t)hits, "trials", (json_int_t)trials, "unit", unit, "low",
                     interval.low, "high", interval.high);
}
