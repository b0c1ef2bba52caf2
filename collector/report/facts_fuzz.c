/* What a fuzzing campaign did. */
#include "collector/json.h"
#include "collector/report/facts.h"

static void add_blocks(const json_t *fuzz, const char *library, const char *reached, const char *in_all,
                       struct facts *facts) {
    if (json_get_count(fuzz, in_all))
        facts_add(facts, "Blocks", "%s of %s's %s blocks were reached, beyond start-up's",
                  units_count(json_get_count(fuzz, reached)).text, library,
                  units_count(json_get_count(fuzz, in_all)).text);
}

void facts_of_fuzzing(const json_t *summary, struct facts *facts) {
    const json_t *fuzz = json_object_get(summary, "fuzz");
    double seconds = json_get_real(summary, "seconds");
    uint64_t programs = json_get_count(fuzz, "programs");
    facts_add(facts, "Fuzzing", "%s on the target %s, %s for %s: %s, %.0f a second", json_get_text(fuzz, "engine"),
              json_get_text(fuzz, "target"), facts_amount(json_get_count(fuzz, "jobs"), "job").text,
              facts_seconds(summary).text, facts_amount(programs, "program").text,
              seconds > 0 ? (double)programs / seconds : 0);
    if (*json_get_text(fuzz, "feedback"))
        facts_add(facts, "Feedback", "%s %s",
                  json_has_text(fuzz, "engine", "blind") ? "Measured, and not used:" : "Feedback from",
                  json_get_text(fuzz, "feedback"));
    add_blocks(fuzz, "HIP", "blocks", "blocks_in_all", facts);
    add_blocks(fuzz, "ROCr", "rocr_blocks", "rocr_blocks_in_all", facts);
    facts_add(facts, "Hits", "%s: %s failed again in a fresh process, and %s didn't. Steering around %s",
              facts_amount(json_get_count(fuzz, "hits"), "hit").text,
              units_count(json_get_count(fuzz, "confirmed")).text,
              units_count(json_get_count(fuzz, "unconfirmed")).text,
              facts_amount(json_array_size(json_object_get(fuzz, "steered_around")), "rule").text);
    if (*json_get_text(fuzz, "corpus"))
        facts_add(facts, "Corpus", "Corpus: %s in %s",
                  facts_amount(json_get_count(fuzz, "corpus_size"), "program").text, json_get_text(fuzz, "corpus"));
    if (json_get_count(fuzz, "corpus_dropped"))
        facts_add(facts, "Corpus", "Its oldest were dropped to stay within --disk: %s",
                  facts_amount(json_get_count(fuzz, "corpus_dropped"), "program").text);
}
