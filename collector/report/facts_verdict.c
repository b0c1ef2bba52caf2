#include "collector/json.h"
#include "collector/logs/pattern.h"
#include "collector/report/facts.h"
#include "collector/run/folder.h"

#include <string.h>

static bool always(const json_t *summary) {
    (void)summary;
    return true;
}

static bool ran_workers(const json_t *summary) {
    return !json_has_text(summary, "command", "triage");
}

static bool read_logs(const json_t *summary) {
    return !ran_workers(summary) || json_object_get(summary, "inputs") || json_object_get(summary, "unread");
}

static bool is_unfinished(const json_t *run) {
    return json_object_get(run, "complete") && !json_get_flag(run, "complete");
}

static void print_unfinished(const json_t *summary, struct text *text) {
    size_t unfinished = 0;
    JSON_EACH (run, json_object_get(summary, "runs"))
        unfinished += is_unfinished(run);
    if (unfinished)
        text_print(text, "%s did not finish, so this is only a part of the results.",
                   facts_amount(unfinished, "run").text);
    else if (is_unfinished(summary))
        text_print(text, "The run did not finish: it was killed, or is still going. These are its results so far.");
    facts_print_missing_shards(summary, text);
}

/* A run that a signal stopped is not incomplete, since the sender meant it to end there. */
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

#define IN_CONTAINER                                                                                                   \
    ". hipshake can't see into a container that it starts, so run it inside the container, as in `docker run ... "     \
    "IMAGE hipshake soak -- YOUR_TEST`. docs/ci.md has a recipe"

static bool starts_container(const json_t *run) {
    JSON_EACH (word, json_object_get(run, "user_command"))
        if (log_find("(^|[ /])(docker|podman|nerdctl|kubectl)( |$)", json_string_value(word) ?: "", NULL))
            return true;
    return false;
}

static void print_for_run(const json_t *run, struct text *text) {
    uint64_t killed = json_get_count(json_object_get(run, "endings"), "interrupted");
    uint64_t short_of_memory = json_get_count(run, "short_of_memory");
    uint64_t all = count_outcomes(run);
    if (stopped_by_itself(run))
        text_print(text, "the run stopped early: %s", json_get_text(run, "stopped"));
    else if (json_get_count(run, "unfinished_commands"))
        text_print(text, "%s of the command never ended, or was killed by something other than hipshake",
                   facts_amount(json_get_count(run, "unfinished_commands"), "start").text);
    else if (json_get_flag(run, "command_used_no_gpu"))
        text_print(text,
                   "the command never used the GPU's runtime, or did so only in a child whose environment was "
                   "cleared%s",
                   starts_container(run) ? IN_CONTAINER : "");
    else if (json_has_text(run, "command", "soak") && (killed > all / 2 || short_of_memory > all / 2 - killed))
        text_print(text, "of %s, %s were killed from outside, and %s were cut short by a full GPU",
                   facts_amount(all, "start").text, units_count(killed).text, units_count(short_of_memory).text);
    else if (has_own_work(run) && json_get_flag(run, "complete") && json_object_get(run, "calls") &&
             !json_get_count(run, "calls") && !json_object_get(run, "user_command"))
        text_print(text, "no call was made, so nothing was tested");
    else if (json_has_text(run, "command", "triage") && json_object_get(run, "inputs") &&
             !json_get_count(json_object_get(run, "inputs"), "bytes"))
        text_print(text, "found no log to read, or only empty ones");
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

static void print_untested(const json_t *summary, struct text *text) {
    struct text reason = {0};
    text_print(&reason, "%s", json_get_text(summary, "could_not_test"));
    if (!reason.length)
        facts_print_undone(summary, &reason);
    if (reason.length)
        text_print(text, "Not a full test: %s", reason.bytes);
    text_free(&reason);
}

static void print_harness_errors(const json_t *summary, struct text *text) {
    uint64_t count = json_get_count(json_object_get(summary, "endings"), "harness_error");
    const char *first = json_get_text(summary, "harness_error");
    if (!count && !*first)
        return;
    text_print(text, "Errors of hipshake's own, which are not findings: %s (see %serrors/).",
               units_count(count ? count : 1).text, json_object_get(summary, "runs") ? "runs/*/" : "");
    if (*first)
        text_print(text, " The first:\n  %s", first);
}

static void print_unread(const json_t *summary, struct text *text) {
    enum { MOST = 20 };
    struct text list = {0};
    size_t count = 0;
    JSON_EACH (file, json_object_get(summary, "unread"))
        if (!json_get_flag(file, "skipped") && count++ < MOST)
            text_print(&list, "\n  %s: %s", json_get_text(file, "path"), json_get_text(file, "problem"));
    if (count)
        text_print(text, "%s could not be read to the end:%s", facts_amount(count, "file").text, text_string(&list));
    if (count > MOST)
        text_print(text, "\n  and %s more, which --format json lists", units_count(count - MOST).text);
    text_free(&list);
}

const struct facts_check facts_checks[FACTS_CHECKS] = {
    {"finished", always, print_unfinished},
    {"no harness error", ran_workers, print_harness_errors},
    {"read every input", read_logs, print_unread},
    {"could test", always, print_untested},
};

void facts_of_problems(const json_t *summary, struct facts *facts) {
    struct text problem = {0};
    for (size_t i = 0; i < FACTS_CHECKS; i++) {
        text_clear(&problem);
        if (facts_checks[i].applies(summary))
            facts_checks[i].print_problem(summary, &problem);
        facts_add_row(facts, "Problem", text_string(&problem));
    }
    text_free(&problem);
}

void facts_print_tally(const json_t *summary, struct text *text) {
    size_t fresh = folder_new_findings(summary);
    text_print(text, "%s, %s known", facts_amount(fresh, "new finding").text,
               units_count(json_array_size(json_object_get(summary, "findings")) - fresh).text);
}

enum verdict facts_judge(const json_t *summary, struct text *reason) {
    struct facts problems = {0};
    facts_of_problems(summary, &problems);
    if (reason && problems.list.count)
        text_print(reason, "%s", text_string(&problems.list.items[0].text));
    enum verdict otherwise = problems.list.count ? VERDICT_ERROR : VERDICT_PASS;
    facts_free(&problems);
    return folder_new_findings(summary) ? VERDICT_FAILURE : otherwise;
}

enum verdict facts_verdict(const json_t *summary) {
    return facts_judge(summary, NULL);
}

void facts_print_verdict(const json_t *summary, struct text *text) {
    static const char *const words[VERDICTS] = {
        [VERDICT_PASS] = "Nothing new", [VERDICT_FAILURE] = "Failed", [VERDICT_ERROR] = "Incomplete"};
    text_print(text, "%s: ", words[facts_verdict(summary)]);
    facts_print_tally(summary, text);
}

void facts_of_caveats(const json_t *summary, struct facts *facts) {
    bool some_soft = false;
    bool injected = *json_get_text(summary, "inject");
    JSON_EACH (run, json_object_get(summary, "runs")) {
        some_soft |= facts_is_soft(run);
        injected |= *json_get_text(run, "inject") != '\0';
    }
    JSON_EACH (finding, json_object_get(summary, "findings"))
        injected |= facts_is_injected(finding);
    if (facts_is_soft(summary) || some_soft)
        facts_add(facts, "Software GPU",
                  "%s no real GPU, and so tested HIP and ROCr, but not the kernel's driver or the hardware.",
                  facts_is_soft(summary) ? "This run used" : "Some runs used");
    if (injected)
        facts_add(facts, "Injected faults", "A finding marked as injected follows a fault that was made on purpose.");
}

struct outcome_meaning {
    const char *name;
    enum verdict verdict;
    const char *words;
};

static bool has_only_known_findings(const json_t *summary, const json_t *program) {
    const json_t *ids = json_object_get(program, "ids");
    JSON_EACH (id, ids)
        if (!json_is_string(id) || !json_get_flag(folder_finding(summary, json_string_value(id)), "known"))
            return false;
    return json_array_size(ids);
}

static struct outcome_meaning meaning_of(const json_t *summary, const json_t *program) {
    static const struct outcome_meaning meanings[] = {
        {"pass", VERDICT_PASS, "passed"},
        {"fail", VERDICT_FAILURE, "had a new finding"},
        {"error", VERDICT_ERROR, "met an error of hipshake's own"},
        {"refused", VERDICT_ERROR, "was refused as bad input"},
        {"unsupported", VERDICT_ERROR, "needs what the runtime doesn't support"},
        {"incomplete", VERDICT_ERROR, "had calls skipped, over --vram or the limit on streams"},
        {"interrupted", VERDICT_ERROR, "was interrupted"},
        {"cut-short", VERDICT_ERROR, "was cut short"},
        {"no-program", VERDICT_ERROR, "is a finding with no program to replay"},
    };
    if (json_has_text(program, "outcome", "fail") && has_only_known_findings(summary, program))
        return (struct outcome_meaning){"fail", VERDICT_SKIP, "had only known findings"};
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (json_has_text(program, "outcome", meanings[i].name))
            return meanings[i];
    return (struct outcome_meaning){"", VERDICT_ERROR, "has an outcome that this release doesn't know"};
}

enum verdict facts_program_verdict(const json_t *summary, const json_t *program) {
    return meaning_of(summary, program).verdict;
}

void facts_print_outcome(const json_t *summary, const json_t *program, struct text *text) {
    enum { MOST_IDS = 5 };
    const json_t *ids = json_object_get(program, "ids");
    text_print(text, "%s %s (%s)%s", json_get_text(program, "file"), meaning_of(summary, program).words,
               facts_amount(json_get_count(program, "runs"), "run").text, json_array_size(ids) ? ": " : "");
    facts_print_some(ids, MOST_IDS, text);
}
