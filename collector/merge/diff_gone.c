/* A rare failure is absent from most runs. So each finding that is "gone" gets a statement of how much the new run
 * shows. */
#include "collector/findings/rate.h"
#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/triage/triage.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Past this the interval takes too long to find, and no run has so many. */
#define MOST_TRIALS UINT64_C(1000000000000)

void diff_remark(json_t *entry, const char *format, ...) {
    char sentence[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    json_include_text(json_need_array(entry, "remarks"), sentence);
}

/* The first value that is set is kept. */
static void set_evidence(json_t *entry, const char *evidence) {
    if (!json_object_get(entry, "evidence"))
        json_set_text(entry, "evidence", evidence);
}

/* In a replay only the runs of one program can show a finding, and which one that would be isn't known. */
static uint64_t trials_of(const json_t *summary, const json_t *finding) {
    uint64_t trials = rate_trials_for(summary, finding);
    JSON_EACH (program, json_object_get(summary, "programs"))
        if (json_get_count(program, "runs_counted") < trials)
            trials = json_get_count(program, "runs_counted");
    return trials;
}

static void weigh_completeness(json_t *entry, const json_t *summary) {
    const char *why = json_get_text(summary, *json_get_text(summary, "stopped") ? "stopped" : "could_not_test");
    if (*why || json_is_false(json_object_get(summary, "complete")))
        diff_remark(entry, "The new run didn't complete%s%s.", *why ? ": " : "", why);
    else if (json_has_text(summary, "command", "triage") && !triage_read_all(summary, &(struct error){""}))
        diff_remark(entry, "Not all of the new logs could be read.");
    else if (json_object_get(summary, "hits_left_out"))
        diff_remark(entry, "The new run's list of findings was full, so it may be among the hits left out.");
    else
        return;
    set_evidence(entry, "incomplete");
}

static bool has_program(const json_t *summary, const char *file) {
    JSON_EACH (program, json_object_get(summary, "programs"))
        if (json_has_text(program, "file", file))
            return true;
    return false;
}

static bool lacks_a_program(const json_t *old, const json_t *new) {
    JSON_EACH (program, json_object_get(old, "programs"))
        if (!has_program(new, json_get_text(program, "file")))
            return true;
    return false;
}

/* The runtime isn't among the settings: comparing two of them is the point. */
static void weigh_settings(json_t *entry, const json_t *old, const json_t *new) {
    static const char *const keys[] = {"command",     "backend",      "device",    "profile", "class",
                                       "workers",     "threads",      "soft",      "inject",  "avoided",
                                       "unsupported", "user_command", "neighbours"};
    struct text names = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        bool is_mixed = json_includes_text(json_object_get(old, "mixed"), keys[i]) ||
                        json_includes_text(json_object_get(new, "mixed"), keys[i]);
        if (is_mixed || !json_agree_on(old, new, keys[i]))
            text_print(&names, ", %s", keys[i]);
    }
    if (lacks_a_program(old, new))
        text_print(&names, ", programs");
    if (names.length) {
        diff_remark(entry, "The runs' settings differ in %s, so the new run may have had no chance to show it.",
                    names.bytes + strlen(", "));
        set_evidence(entry, "not-comparable");
    }
    text_free(&names);
}

/* The old rate is taken at the low end of its interval, so that one lucky hit doesn't make a short run look
 * conclusive. */
static void weigh_rate(json_t *entry, uint64_t hits, uint64_t old_trials, uint64_t trials) {
    double low = rate_interval(hits, old_trials).low;
    uint64_t needed = (uint64_t)fmin(ceil(log(0.05) / log1p(-fmax(low, 1e-15))), 1e18);
    json_set_count(entry, "trials_needed", needed);
    if (trials < needed) {
        diff_remark(entry, "The new run was too short to tell whether it is gone: that takes %s trials with no hit.",
                    units_count(needed).text);
        set_evidence(entry, "too-short");
    } else if (!json_object_get(entry, "evidence")) {
        diff_remark(entry, "It is rarer now, if not gone: below %.2g%% of trials, with 95%% confidence.",
                    100 * rate_interval(0, trials < MOST_TRIALS ? trials : MOST_TRIALS).high);
        set_evidence(entry, "rarer");
    }
}

void diff_weigh_absence(json_t *entry, const json_t *old_summary, const json_t *new_summary) {
    uint64_t hits = json_get_count(json_object_get(entry, "rate"), "hits");
    uint64_t old_trials = json_get_count(json_object_get(entry, "rate"), "trials");
    uint64_t trials = trials_of(new_summary, entry);
    bool has_rate = hits && hits <= old_trials && old_trials <= MOST_TRIALS;
    bool has_trials = json_object_get(new_summary, "trials");
    if (has_rate)
        diff_remark(entry, "It hit %s of %s trials in OLD (%.3g%%).", units_count(hits).text,
                    units_count(old_trials).text, 100.0 * (double)hits / (double)old_trials);
    if (has_trials) {
        json_set_count(entry, "new_trials", trials);
        diff_remark(entry, "It %s none of %s trials in NEW.",
                    json_object_get(new_summary, "hits_left_out") ? "is listed for" : "hit", units_count(trials).text);
    }
    weigh_completeness(entry, new_summary);
    if (has_rate && has_trials) {
        weigh_settings(entry, old_summary, new_summary);
        weigh_rate(entry, hits, old_trials, trials);
        return;
    }
    diff_remark(entry, "Logs and fuzzing campaigns give no rate, so its absence doesn't show that it is fixed.");
    set_evidence(entry, "no-rate");
}
