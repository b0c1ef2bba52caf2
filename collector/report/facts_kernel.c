#include "collector/json.h"
#include "collector/report/facts.h"

#include <inttypes.h>

const json_t *facts_kernel_events(const json_t *summary) {
    return json_object_get(json_object_get(summary, "kernel_log"), "events");
}

const char *facts_event_owner(const json_t *event) {
    if (json_has_text(event, "whose", "ours"))
        return "ours";
    return json_has_text(event, "whose", "neighbour") ? "a neighbour's" : "unknown";
}

static void print_events(const json_t *log, struct text *text) {
    json_t *by_owner = json_object();
    const json_t *events = json_object_get(log, "events");
    JSON_EACH (event, events)
        json_add_count(by_owner, facts_event_owner(event), 1);
    text_print(text, "%s (", facts_amount(json_array_size(events), "event").text);
    facts_print_counts(by_owner, text);
    text_print(text, ")");
    if (json_get_count(log, "events_left_out"))
        text_print(text, ", and %s left out", units_count(json_get_count(log, "events_left_out")).text);
    json_decref(by_owner);
}

void facts_print_kernel_log(const json_t *summary, struct text *text) {
    const json_t *log = json_object_get(summary, "kernel_log");
    const char *problem = json_get_text(log, "problem");
    const char *source = json_get_text(log, "source");
    bool has_events = json_array_size(facts_kernel_events(summary));
    if (!has_events && !*problem && !*source)
        return;
    if (!has_events && *problem) {
        text_print(text, "The kernel log could not be read (%s). To add the host's: ", problem);
        text_print(text, "hipshake report RUN --kernel-log FILE");
        return;
    }
    text_print(text, "Kernel log%s%s: ", *source ? ", from " : "", source);
    if (has_events)
        print_events(log, text);
    else
        text_print(text, "no GPU fault, hang or reset");
    if (json_get_count(log, "events_outside"))
        text_print(text, "; %s from before or after the run (if the log's dates are in another zone, set TZ)",
                   facts_amount(json_get_count(log, "events_outside"), "event").text);
    if (json_object_size(json_object_get(log, "notices"))) {
        text_print(text, "; the driver's warnings of overload: ");
        facts_print_counts(json_object_get(log, "notices"), text);
    }
    if (*problem)
        text_print(text, "; not all of it could be read (%s)", problem);
}

void facts_print_event(const json_t *event, struct text *text) {
    facts_print_title(event, text);
    if (*json_get_text(event, "process"))
        text_print(text, ", in %s", json_get_text(event, "process"));
    if (json_get_count(event, "pid"))
        text_print(text, ", pid %" PRIu64, json_get_count(event, "pid"));
    if (*json_get_text(event, "finding"))
        text_print(text, ", with finding %s", json_get_text(event, "finding"));
    if (*json_get_text(event, "why"))
        text_print(text, " (%s)", json_get_text(event, "why"));
}
