#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/triage/traced.h"

static void add_runtime(const json_t *trace, struct facts *facts) {
    const char *release = json_get_text(trace, "release"), *target = json_get_text(trace, "target");
    if (*release)
        facts_add(facts, "Runtime", "The trace is of %s%s%s.", release, *target ? " on " : "", target);
    else if (*target)
        facts_add(facts, "Runtime", "The trace is from a %s, and doesn't show HIP's release.", target);
}

static void add_last_calls(const json_t *trace, struct facts *facts) {
    const json_t *calls = json_object_get(trace, "last_calls");
    struct fact *fact =
        facts_add(facts, "Last calls", "The trace has %s, and ends with: ",
                  facts_amount(json_get_count(trace, "calls") + json_get_count(trace, "lost"), "call").text);
    facts_print_some(calls, SIZE_MAX, &fact->text);
    fact->is_prose = true;
}

static void add_program(const json_t *trace, struct facts *facts) {
    struct fact *fact = facts_add(
        facts, "Program", "Its program has %s of those calls. Its first lines say what was left out or guessed.",
        units_count(json_get_count(trace, "expressed")).text);
    fact->is_prose = true;
}

void facts_of_trace(const json_t *finding, struct facts *facts) {
    const json_t *trace = json_object_get(finding, "trace");
    if (json_get_flag(trace, "mixed"))
        facts_add(facts, "Trace", "Its trace gives no program: " TRACED_MIXED ".")->is_prose = true;
    if (!json_array_size(json_object_get(trace, "last_calls")))
        return;
    if (json_get_flag(trace, "process_guessed"))
        facts_add(facts, "Process", "The log doesn't say which process failed. The trace is of the likeliest one.");
    add_runtime(trace, facts);
    add_last_calls(trace, facts);
    if (*json_get_text(finding, "program"))
        add_program(trace, facts);
}
