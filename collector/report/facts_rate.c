/* What a run rules out, and whether the finding that it replayed came back. */
#include "collector/json.h"
#include "collector/report/facts.h"

#include <math.h>

/* To two digits, and never less than it is. */
static double percent_above(double share) {
    double step = pow(10, floor(log10(100 * share)) - 1);
    return fmin(100, ceil(100 * share / step - 1e-9) * step);
}

/* "0 in 3,700 starts: under 0.1%" */
static void print_bound(const json_t *rate, const char *of_what, struct text *text) {
    text_print(text, "0 in %s%s: under %.12g%%, with 95%% confidence",
               facts_amount(json_get_count(rate, "trials"), facts_text_or(rate, "unit", "trial")).text, of_what,
               percent_above(json_get_real(rate, "high")));
}

static bool is_bound(const json_t *rate) {
    return json_get_count(rate, "trials") && json_get_real(rate, "high") > 0;
}

static void add_replayed(const json_t *replayed, struct facts *facts) {
    const json_t *rate = json_object_get(replayed, "rate");
    const char *id = json_get_text(replayed, "id");
    struct text *text = &facts_add(facts, "Replayed", "Finding %s ", id)->text;
    if (json_get_flag(replayed, "came_back")) {
        text_print(text, "came back");
        if (!json_has_text(replayed, "came_back_as", id))
            text_print(text, " as %s, in another build,", json_get_text(replayed, "came_back_as"));
        text_print(text, " in %s of %s (95%% interval: %.3g%% to %.3g%%)",
                   units_count(json_get_count(rate, "hits")).text,
                   facts_amount(json_get_count(rate, "trials"), "run").text, 100 * json_get_real(rate, "low"),
                   100 * json_get_real(rate, "high"));
    } else if (is_bound(rate)) {
        text_print(text, "did not come back. ");
        print_bound(rate, "", text);
    } else {
        text_print(text, "did not come back, but no run of its program went through to the end");
    }
}

void facts_of_rates(const json_t *summary, struct facts *facts) {
    const json_t *bound = json_object_get(summary, "rules_out");
    const json_t *replayed = json_object_get(summary, "replayed");
    uint64_t trials = json_get_count(summary, "trials");
    uint64_t counted = json_get_count(summary, "trials_counted") + json_get_count(summary, "neighbour_trials_counted");
    bool has_count = json_object_get(summary, "trials_counted") && json_get_flag(summary, "complete");
    if (has_count && counted < trials)
        facts_add(facts, "In no rate", "In no rate: %s that failed to set up, or had no result",
                  facts_amount(trials - counted, "trial").text);
    if (replayed)
        add_replayed(replayed, facts);
    if (!is_bound(bound) || (replayed && !json_get_flag(replayed, "came_back")))
        return;
    const char *of_what = json_object_get(summary, "user_command")                    ? " of the command"
                          : json_array_size(json_object_get(summary, "programs")) > 1 ? " of each program"
                                                                                      : "";
    print_bound(bound, of_what, &facts_add(facts, "Rules out", "No new finding. ")->text);
}
