/* Whether a run did the work that it was asked for. It goes by the summary alone, so it also judges a stored run. */
#include "collector/json.h"
#include "collector/report/facts.h"

#include <string.h>

/* Whoever sends a signal means the run to end there. */
static bool stopped_by_itself(const json_t *run) {
    const char *reason = json_get_text(run, "stopped");
    return *reason && !text_starts_with(reason, "SIG");
}

static uint64_t count_outcomes(const json_t *run) {
    uint64_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(run, "endings"), name, value) {
        count += json_get_count(json_object_get(run, "endings"), name);
    }
    return count;
}

static bool has_own_work(const json_t *run) {
    return json_has_text(run, "command", "soak") || json_has_text(run, "command", "fuzz");
}

static void print_for_run(const json_t *run, struct text *text) {
    uint64_t killed = json_get_count(json_object_get(run, "endings"), "interrupted");
    uint64_t starved = json_get_count(run, "short_of_memory");
    uint64_t all = count_outcomes(run);
    if (stopped_by_itself(run))
        text_print(text, "the run stopped early: %s", json_get_text(run, "stopped"));
    else if (json_get_count(run, "unfinished_commands"))
        text_print(text, "%s of the command never ended, or was killed by something other than hipshake",
                   facts_amount(json_get_count(run, "unfinished_commands"), "start").text);
    else if (json_get_flag(run, "command_used_no_gpu"))
        text_print(text, "the command never used the GPU's runtime, or did so only in a child whose environment was "
                         "cleared");
    else if (json_has_text(run, "command", "soak") && (killed > all / 2 || starved > all / 2 - killed))
        text_print(text, "of %s, %s were killed from outside, and %s were cut short by a full GPU",
                   facts_amount(all, "start").text, units_count(killed).text, units_count(starved).text);
    else if (has_own_work(run) && json_get_flag(run, "complete") && json_object_get(run, "calls") &&
             !json_get_count(run, "calls") && !json_object_get(run, "user_command"))
        text_print(text, "no call was made, so nothing was tested");
    else if (json_has_text(run, "command", "triage") && json_object_get(run, "inputs") &&
             !json_get_count(json_object_get(run, "inputs"), "bytes"))
        text_print(text, "no log was read");
}

void facts_print_undone(const json_t *summary, struct text *text) {
    size_t before = text->length;
    print_for_run(summary, text);
    JSON_EACH (run, json_object_get(summary, "runs"))
        if (text->length == before)
            print_for_run(run, text);
    JSON_EACH (program, json_object_get(summary, "programs"))
        if (text->length == before && facts_program_verdict(summary, program) == VERDICT_ERROR)
            facts_print_outcome(summary, program, text);
}
