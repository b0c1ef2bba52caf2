/* What `probe va` measured. */
#include "collector/json.h"
#include "collector/report/facts.h"

static struct units_text size_at(const json_t *object, const char *key) {
    return units_size(json_get_count(object, key));
}

static void add_answer(const json_t *va, const char *key, const char *label, const char *yes, const char *no,
                       struct facts *facts) {
    const json_t *answer = json_object_get(va, key);
    facts_add(facts, label, "%s: %s", label, !answer ? "inconclusive" : json_is_true(answer) ? yes : no);
}

void facts_of_address_space(const json_t *summary, struct facts *facts) {
    const json_t *va = json_object_get(summary, "va");
    if (!json_is_object(va))
        return;
    facts_add(facts, "Limits", "Our own limits: %s of addresses (--va-cap), %s of memory (--vram)",
              size_at(va, "cap_bytes").text, size_at(va, "vram_bytes").text);
    JSON_EACH (phase, json_object_get(va, "phases")) {
        const char *detail = json_get_text(phase, "detail");
        facts_add(facts, "Phase", "Phase %zu, %s: %s, with %s reserved and %s mapped%s%s", phase_index + 1,
                  json_get_text(phase, "name"), json_get_text(phase, "outcome"), size_at(phase, "reserved_bytes").text,
                  size_at(phase, "mapped_bytes").text, *detail ? ": " : "", detail)
            ->is_prose = true;
    }
    if (json_object_get(va, "ceiling_bytes"))
        facts_add(facts, "Ceiling", "Ceiling: %s (%s bytes, in steps of %s)", size_at(va, "ceiling_bytes").text,
                  units_count(json_get_count(va, "ceiling_bytes")).text, size_at(va, "step_bytes").text);
    else if (json_object_get(va, "at_least_bytes"))
        facts_add(facts, "Ceiling", "Ceiling: inconclusive, and at least %s", size_at(va, "at_least_bytes").text);
    else
        facts_add(facts, "Ceiling", "Ceiling: inconclusive");
    add_answer(va, "shared_budget", "Reservations and mappings", "share one budget", "have separate budgets", facts);
    if (json_object_get(va, "free_bytes_at_failure"))
        facts_add(facts, "Free memory", "Free device memory at the refusal: %s",
                  size_at(va, "free_bytes_at_failure").text);
    add_answer(va, "freed_ranges_return", "Freed ranges", "come back", "don't all come back", facts);
    add_answer(va, "crashed", "A crash in place of an error code", "yes", "none", facts);
}
