/* What a run tested, and how much work it did. */
#include "collector/json.h"
#include "collector/report/facts.h"
#include "lib/program/model/call.h"

#include <math.h>

bool facts_is_soft(const json_t *summary) {
    return json_has_text(summary, "backend", "soft");
}

static void print_backends(const json_t *runs, struct text *text) {
    enum { MOST = 4 };
    json_t *backends = json_array();
    JSON_EACH (run, runs)
        if (json_array_size(backends) < MOST)
            json_include_text(backends,
                              facts_is_soft(run) ? "soft (with no real GPU)" : facts_text_or(run, "backend", "logs"));
    text_print(text, "merge: runs on ");
    facts_print_some(backends, MOST, text);
    json_decref(backends);
}

void facts_print_runtime(const json_t *summary, struct text *text) {
    const json_t *runs = json_object_get(summary, "runs");
    bool merged = json_array_size(runs);
    const char *runtime = facts_text_or(json_object_get(summary, "runtime"), "version",
                                        merged ? "several runtimes" : "an unknown runtime");
    const char *device = facts_text_or(summary, "device", merged ? "several devices" : "an unknown device");
    if (*json_get_text(summary, "backend"))
        text_print(text, "%s: %s on %s", json_get_text(summary, "backend"), runtime,
                   facts_is_soft(summary) ? "softgpu, with no real GPU" : device);
    else if (merged)
        print_backends(runs, text);
    else if (json_has_text(summary, "command", "triage"))
        text_print(text, "triage: from logs alone, with nothing run");
    else
        text_print(text, "%s: on an unknown backend", facts_text_or(summary, "command", "run"));
}

void facts_print_run(const json_t *run, struct text *text) {
    text_print(text, "%s ", facts_text_or(run, "id", "?"));
    facts_print_runtime(run, text);
    if (json_get_count(run, "workers"))
        text_print(text, "; %s for %s, %s", facts_amount(json_get_count(run, "workers"), "worker").text,
                   facts_seconds(run).text, facts_amount(json_get_count(run, "starts"), "start").text);
    if (json_object_get(run, "shard")) {
        text_print(text, "; shard ");
        facts_print_shard(run, text);
    }
    if (*json_get_text(run, "inject"))
        text_print(text, "; injected %s", json_get_text(run, "inject"));
    if (json_is_false(json_object_get(run, "complete")))
        text_print(text, "; did not finish");
    if (*json_get_text(run, "stopped"))
        text_print(text, "; stopped early: %s", json_get_text(run, "stopped"));
}

static void add_starts(const json_t *summary, struct facts *facts) {
    static const char *const endings[][2] = {{"killed", "killed on purpose"},
                                             {"cut_short", "cut short"},
                                             {"interrupted", "interrupted"},
                                             {"skipped", "skipped"}};
    size_t runs = json_array_size(json_object_get(summary, "runs"));
    uint64_t starts = json_get_count(summary, "starts");
    uint64_t trials = json_get_count(summary, "trials");
    struct facts_amount who =
        runs ? facts_amount(runs, "run") : facts_amount(json_get_count(summary, "workers"), "worker");
    struct text *text = &facts_add(facts, "Starts", "%s %s %s: %s", who.text, runs ? "within" : "for",
                                   facts_seconds(summary).text, facts_amount(starts, "start").text)
                             ->text;
    if (trials != starts)
        text_print(text, " in %s", facts_amount(trials, "trial").text);
    if (json_get_count(summary, "cold_starts"))
        text_print(text, ", %s cold", units_count(json_get_count(summary, "cold_starts")).text);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        uint64_t count = json_get_count(json_object_get(summary, "endings"), endings[i][0]);
        if (count)
            text_print(text, ", %s %s", units_count(count).text, endings[i][1]);
    }
}

static void add_calls(const json_t *summary, struct facts *facts) {
    uint64_t by_family[FAMILY_CONTROL + 1] = {0};
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        by_family[operation_get(op)->family] +=
            json_get_count(json_object_get(summary, "calls_by_op"), operation_get(op)->name);
    struct text *text = &facts_add(facts, "Calls", "%s, %s of data checked\n",
                                   facts_amount(json_get_count(summary, "calls"), "call").text,
                                   units_size(json_get_count(summary, "bytes_checked")).text)
                             ->text;
    for (enum family family = FAMILY_STREAM; family < FAMILY_CONTROL; family++)
        if (family <= FAMILY_GRAPH || by_family[family])
            text_print(text, "%s%s %s", family == FAMILY_STREAM ? "  " : ", ", family_name(family),
                       units_count(by_family[family]).text);
}

static void add_command(const json_t *summary, struct facts *facts) {
    const json_t *words = json_object_get(summary, "user_command");
    uint64_t neighbours = json_get_count(summary, "neighbours");
    if (!json_array_size(words))
        return;
    struct text *text = &facts_add(facts, "Command", "Your command")->text;
    if (neighbours)
        text_print(text, ", beside %s", facts_amount(neighbours, "generated worker").text);
    text_print(text, ":");
    facts_print_words(words, text);
    const json_t *settings = json_object_get(json_object_get(summary, "environment"), "set_by_hipshake");
    if (json_array_size(settings))
        facts_print_some(settings, SIZE_MAX,
                         &facts_add(facts, "Set for it", "hipshake set these for your command: ")->text);
}

static void add_blocks(const json_t *fuzz, const char *library, const char *reached, const char *in_all,
                       struct facts *facts) {
    if (json_get_count(fuzz, in_all))
        facts_add(facts, "Blocks", "%s of %s's %s blocks were reached, not counting those that start-up reaches",
                  units_count(json_get_count(fuzz, reached)).text, library,
                  units_count(json_get_count(fuzz, in_all)).text);
}

static void add_fuzzing(const json_t *summary, struct facts *facts) {
    const json_t *fuzz = json_object_get(summary, "fuzz");
    double seconds = json_get_real(summary, "seconds");
    uint64_t programs = json_get_count(fuzz, "programs");
    facts_add(facts, "Fuzzing", "%s on the target %s, %s for %s: %s, %.0f a second", json_get_text(fuzz, "engine"),
              json_get_text(fuzz, "target"), facts_amount(json_get_count(fuzz, "jobs"), "job").text,
              facts_seconds(summary).text, facts_amount(programs, "program").text,
              seconds > 0 ? (double)programs / seconds : 0);
    if (*json_get_text(fuzz, "feedback"))
        facts_add(facts, "Feedback", "%s %s",
                  json_has_text(fuzz, "engine", "blind") ? "This engine ignores feedback, which was only measured:"
                                                         : "Feedback from",
                  json_get_text(fuzz, "feedback"));
    add_blocks(fuzz, "HIP", "blocks", "blocks_in_all", facts);
    add_blocks(fuzz, "ROCr", "rocr_blocks", "rocr_blocks_in_all", facts);
    facts_add(facts, "Hits",
              "%s: %s failed again in a fresh process, and %s didn't. Most programs leave out the calls of %s.",
              facts_amount(json_get_count(fuzz, "hits"), "hit").text,
              units_count(json_get_count(fuzz, "confirmed")).text,
              units_count(json_get_count(fuzz, "unconfirmed")).text,
              facts_amount(json_array_size(json_object_get(fuzz, "steered_around")), "rule").text);
    if (*json_get_text(fuzz, "corpus"))
        facts_add(facts, "Corpus", "Corpus: %s in %s",
                  facts_amount(json_get_count(fuzz, "corpus_size"), "program").text, json_get_text(fuzz, "corpus"));
    if (json_get_count(fuzz, "corpus_dropped"))
        facts_add(facts, "Corpus", "The corpus dropped its oldest %s, to stay within --disk",
                  facts_amount(json_get_count(fuzz, "corpus_dropped"), "program").text);
}

static struct units_text size_at(const json_t *object, const char *key) {
    return units_size(json_get_count(object, key));
}

static void add_answer(const json_t *va, const char *key, const char *label, const char *yes, const char *no,
                       struct facts *facts) {
    const json_t *answer = json_object_get(va, key);
    facts_add(facts, label, "%s: %s", label, !answer ? "inconclusive" : json_is_true(answer) ? yes : no);
}

static void add_address_space(const json_t *summary, struct facts *facts) {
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

/* Returns the share as a percentage, rounded up to two digits. */
static double percent_above(double share) {
    double step = pow(10, floor(log10(100 * share)) - 1);
    return fmin(100, ceil(100 * share / step - 1e-9) * step);
}

/* "0 in 3,700 starts: the rate is under 0.1%, ..." */
static void print_bound(const json_t *rate, const char *of_what, struct text *text) {
    text_print(text, "0 in %s%s: the rate is under %.12g%%, with 95%% confidence",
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
            text_print(text, " as %s, %s,", json_get_text(replayed, "came_back_as"),
                       json_get_flag(replayed, "from_log") || json_get_flag(replayed, "from_command")
                           ? "to judge by its kind and its call"
                           : "in another build");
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

static void add_replayed_program(const json_t *program, struct facts *facts) {
    const json_t *replayed = json_object_get(program, "replayed"), *ids = json_object_get(program, "ids");
    const char *id = json_get_text(replayed, "id");
    struct text *text = &facts_add(facts, "Replayed", "Finding %s ", id)->text;
    if (!json_get_flag(replayed, "came_back")) {
        text_print(text, "did not come back in %s%s", facts_amount(json_get_count(program, "runs_counted"), "run").text,
                   json_array_size(ids) ? ", but its program gave " : "");
        facts_print_some(ids, FACTS_FEW, text);
    } else if (json_has_text(replayed, "came_back_as", id)) {
        text_print(text, "came back");
    } else {
        text_print(text, "came back as %s", json_get_text(replayed, "came_back_as"));
    }
}

static void add_rates(const json_t *summary, struct facts *facts) {
    const json_t *bound = json_object_get(summary, "rules_out");
    const json_t *replayed = json_object_get(summary, "replayed");
    uint64_t trials = json_get_count(summary, "trials");
    uint64_t counted = json_get_count(summary, "trials_counted") + json_get_count(summary, "neighbour_trials_counted");
    bool has_count = json_object_get(summary, "trials_counted") && json_get_flag(summary, "complete");
    if (has_count && counted < trials)
        facts_add(facts, "Left out", "The rates leave out %s that %sfailed to set up, or ended with no result.",
                  facts_amount(trials - counted, "trial").text,
                  json_get_count(json_object_get(summary, "endings"), "skipped") ? "skipped every test, " : "");
    if (replayed)
        add_replayed(replayed, facts);
    JSON_EACH (program, json_object_get(summary, "programs"))
        if (json_object_get(program, "replayed"))
            add_replayed_program(program, facts);
    if (!is_bound(bound) || (replayed && !json_get_flag(replayed, "came_back")))
        return;
    const char *of_what = json_object_get(summary, "user_command")                    ? " of the command"
                          : json_array_size(json_object_get(summary, "programs")) > 1 ? " of each program"
                                                                                      : "";
    print_bound(bound, of_what, &facts_add(facts, "Rules out", "No new finding. ")->text);
}

void facts_of_work(const json_t *summary, struct facts *facts) {
    const json_t *inputs = json_object_get(summary, "inputs");
    if (json_is_object(json_object_get(summary, "fuzz"))) {
        add_fuzzing(summary, facts);
        add_calls(summary, facts);
    } else if (json_is_integer(json_object_get(summary, "starts")) && (!inputs || json_get_count(summary, "starts"))) {
        add_command(summary, facts);
        add_starts(summary, facts);
        if (!json_object_get(summary, "user_command") || json_get_count(summary, "calls"))
            add_calls(summary, facts);
        add_rates(summary, facts);
        facts_of_tests(summary, facts);
    }
    add_address_space(summary, facts);
    if (json_is_object(inputs))
        facts_add(facts, "Logs", "%s read, %s in all", facts_amount(json_get_count(inputs, "files"), "file").text,
                  units_size(json_get_count(inputs, "bytes")).text);
}
