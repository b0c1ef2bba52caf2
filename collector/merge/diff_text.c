#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/report/facts.h"
#include "collector/triage/triage.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"

static void print_side(const char *label, const json_t *side, struct text *text) {
    const json_t *inputs = json_object_get(side, "inputs");
    const char *version = json_get_text(json_object_get(side, "runtime"), "version");
    bool has_trials = json_object_get(side, "trials");
    uint64_t count = has_trials ? json_get_count(side, "trials") : json_get_count(inputs, "files");
    struct text backend = {0};
    if (*json_get_text(side, "backend"))
        text_print(&backend, " on %s%s%s", json_get_text(side, "backend"), *version ? ", " : "", version);
    triage_print_line(text, "%s: %s (%s%s, %s %s%s)", label, json_get_text(side, "path"),
                      json_get_text(side, "command"), text_string(&backend), units_count(count).text,
                      has_trials ? "trial" : "log", count == 1 ? "" : "s");
    text_free(&backend);
}

static void print_finding(const char *before, const json_t *finding, struct text *text) {
    struct text title = {0};
    facts_print_title(finding, &title);
    triage_print_line(text, "%s%s %s (%s%s)", before, json_get_text(finding, "id"), text_string(&title),
                      facts_amount(json_get_count(finding, "count"), "incident").text,
                      json_get_flag(finding, "known") ? ", known" : "");
    text_free(&title);
}

static void print_entry(const json_t *entry, struct text *text) {
    const json_t *old = json_object_get(entry, "old");
    print_finding("  ", entry, text);
    if (json_has_text(entry, "matched_by", "id"))
        text_print(text, "      In OLD: %s\n", facts_amount(json_get_count(old, "count"), "incident").text);
    else if (old)
        print_finding("      In OLD: ", old, text);
    JSON_EACH (remark, json_object_get(entry, "remarks"))
        if (json_is_string(remark))
            triage_print_line(text, "      %s", json_string_value(remark));
}

void diff_print(const json_t *diff, struct text *text) {
    static const char *const sections[][2] = {{"new", "New"}, {"gone", "Gone"}, {"still", "Still there"}};
    print_side("OLD", json_object_get(diff, "old_run"), text);
    print_side("NEW", json_object_get(diff, "new_run"), text);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const json_t *entries = json_object_get(diff, sections[i][0]);
        text_print(text, "\n%s: %zu\n", sections[i][1], json_array_size(entries));
        JSON_EACH (entry, entries)
            print_entry(entry, text);
    }
    const json_t *unmatched = json_object_get(json_object_get(diff, "new_run"), "known_unmatched");
    if (json_array_size(unmatched)) {
        struct text locations = {0};
        facts_print_some(unmatched, SIZE_MAX, &locations);
        text_print(text, "\n");
        triage_print_line(text, "NEW: " KNOWN_UNMATCHED_REMARK "%s", text_string(&locations));
        text_free(&locations);
    }
}
