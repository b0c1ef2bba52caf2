#include "supervisor/verdict/verdict_report.h"

#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/report/junit_suite.h"
#include "supervisor/verdict/change.h"

#include <ctype.h>
#include <string.h>

static const char *const side_keys[SIDES] = {"old", "new"};
static const char *const side_labels[SIDES] = {"OLD", "NEW"};

static bool is(const json_t *row, enum change change) {
    return json_has_text(row, "change", change_name(change));
}

/* A null `part` means all of them. */
static size_t count(const json_t *rows, const char *part, enum change change) {
    size_t total = 0;
    JSON_EACH (row, rows)
        total += is(row, change) && (!part || json_has_text(row, "part", part));
    return total;
}

static bool has_new_regression(const json_t *rows) {
    JSON_EACH (row, rows)
        if (is(row, CHANGE_REGRESSED) && !json_get_flag(row, "known"))
            return true;
    return false;
}

/* What is wrong with the run as a whole, apart from its rows. */
static bool check_whole(const json_t *verdict, struct error *error) {
    const json_t *programs = json_object_get(verdict, "programs"), *soak = json_object_get(verdict, "soak");
    if (json_object_get(verdict, "stopped"))
        return error_set(error, "stopped early, after %.900s", json_get_text(verdict, "stopped"));
    if (json_object_get(verdict, "could_not_test"))
        return error_set(error, "%.900s", json_get_text(verdict, "could_not_test"));
    if (json_object_get(soak, "lost"))
        return error_set(error, "NEW lacks %.200s, which OLD has, so the soak left it out",
                         json_get_text(soak, "lost"));
    size_t compared = json_get_count(soak, "trials") + json_array_size(programs);
    JSON_EACH (row, programs)
        compared -= (size_t)json_has_text(row, "part", release_part_name(PART_SOAK)) + is(row, CHANGE_INCOMPARABLE);
    return compared || error_set(error, "no program runs on both runtimes, so nothing was compared");
}

enum exit_status verdict_status(const json_t *verdict, struct error *error) {
    const json_t *programs = json_object_get(verdict, "programs");
    size_t untested = count(programs, NULL, CHANGE_UNTESTED);
    if (has_new_regression(programs) || has_new_regression(json_object_get(verdict, "signatures")))
        return EXIT_NEW_FINDING;
    if (!check_whole(verdict, error))
        return EXIT_COULD_NOT_TEST;
    if (untested)
        error_format(error, "%s could not be tested", facts_amount(untested, "program").text);
    return untested ? EXIT_COULD_NOT_TEST : EXIT_NOTHING_NEW;
}

static void print_side(const json_t *row, enum side side, struct text *text) {
    const json_t *result = json_object_get(row, side_keys[side]), *defect = json_object_get(result, "defect");
    uint64_t hits = json_get_count(result, "hits"), rounds = json_get_count(row, "rounds");
    bool is_unrun = json_has_text(result, "outcome", "unsupported") || json_has_text(result, "outcome", "error");
    text_print(text, "    %s: ", side_labels[side]);
    if (is_unrun)
        text_print(text, "%s: %s", json_get_text(result, "outcome"), json_get_text(result, "detail"));
    else if (!hits && rounds)
        text_print(text, "passed %s", facts_amount(rounds, "run").text);
    else if (!hits)
        text_print(text, "not seen");
    if (hits) {
        text_print(text, "%s%s %s, in ", is_unrun ? ". It had " : "", json_get_text(result, "id"),
                   json_get_text(result, "title"));
        if (rounds)
            text_print(text, "%s of ", units_count(hits).text);
        text_print(text, "%s", facts_amount(rounds ?: hits, "run").text);
    }
    if (defect)
        text_print(text, " (like defect %s)", json_get_text(defect, "row"));
    text_print(text, "\n");
}

static void print_row(const json_t *row, struct text *text) {
    text_print(text, "  %s%s%s\n", json_get_text(row, "name"),
               json_has_text(row, "part", release_part_name(PART_SOAK)) ? " of the soak" : "",
               json_get_flag(row, "known") ? " (known)" : "");
    for (enum side side = 0; side < SIDES; side++)
        print_side(row, side, text);
    if (json_object_get(row, "replay"))
        text_print(text, "    %s\n", json_get_text(row, "replay"));
}

static bool fails_on(const json_t *row, enum side side) {
    return json_get_count(json_object_get(row, side_keys[side]), "hits");
}

/* Of what hasn't changed, or can't be compared, only the failures that are NEW's own are printed in full. */
static bool is_worth_printing(const json_t *row, enum change change) {
    const json_t *new = json_object_get(row, "new");
    if (change == CHANGE_UNTESTED && text_starts_with(json_get_text(json_object_get(row, "old"), "detail"), "not run"))
        return fails_on(row, SIDE_NEW);
    if (change == CHANGE_INCOMPARABLE)
        return fails_on(row, SIDE_NEW);
    if (change == CHANGE_UNCHANGED)
        return fails_on(row, SIDE_NEW) && json_object_get(row, "part") &&
               !json_agree_on(json_object_get(row, "old"), new, "title");
    return true;
}

static void print_section(const json_t *rows, const char *noun, enum change change, struct text *text) {
    static const char *const remarks[CHANGES] = {
        [CHANGE_UNCONFIRMED] = ", which failed on one side alone, but too seldom to tell that from chance",
        [CHANGE_UNCHANGED] = " that fail in another way on NEW",
        [CHANGE_INCOMPARABLE] = " that fail on NEW, where OLD lacks the calls or fails in another way"};
    bool has_heading = false;
    JSON_EACH (row, rows) {
        if (!is(row, change) || !is_worth_printing(row, change))
            continue;
        if (!has_heading)
            text_print(text, "\n%c%s %s%s:\n", toupper(*change_name(change)), change_name(change) + 1, noun,
                       remarks[change] ?: "");
        has_heading = true;
        print_row(row, text);
    }
}

static void print_left_out(const json_t *programs, struct text *text) {
    const char *heading = "\nIncomparable programs, which OLD or the machine doesn't support:\n";
    JSON_EACH (row, programs)
        if (is(row, CHANGE_INCOMPARABLE) && !fails_on(row, SIDE_NEW)) {
            text_print(text, "%s  %s: %s\n", heading, json_get_text(row, "name"),
                       json_get_text(json_object_get(row, "old"), "detail"));
            heading = "";
        }
}

static void print_counts(const char *label, const json_t *rows, const char *part, struct text *text) {
    text_print(text, "%-12s", label);
    for (enum change change = 0; change < CHANGES; change++)
        text_print(text, "%*zu", (int)strlen(change_name(change)) + 2, count(rows, part, change));
    text_print(text, "\n");
}

static void print_totals(const json_t *verdict, struct text *text) {
    static const char *const conclusions[] = {[EXIT_NOTHING_NEW] = "There is no new regression.",
                                              [EXIT_NEW_FINDING] = "NEW has regressed.",
                                              [EXIT_COULD_NOT_TEST] =
                                                  "No new regression was shown, but not everything was tested."};
    const json_t *soak = json_object_get(verdict, "soak");
    struct error problem;
    text_print(text, "%12s", "");
    for (enum change change = 0; change < CHANGES; change++)
        text_print(text, "  %s", change_name(change));
    text_print(text, "\n");
    print_counts("Cases", json_object_get(verdict, "programs"), release_part_name(PART_CASES), text);
    print_counts("Corpus", json_object_get(verdict, "programs"), release_part_name(PART_CORPUS), text);
    if (soak)
        print_counts("Soak reruns", json_object_get(verdict, "programs"), release_part_name(PART_SOAK), text);
    print_counts("Signatures", json_object_get(verdict, "signatures"), NULL, text);
    text_print(text, "\n");
    if (soak)
        text_print(text, "The soak ran %s on each side, with --profile %s --workers %llu --seed %llu.\n",
                   facts_amount(json_get_count(soak, "trials"), "trial").text, json_get_text(soak, "profile"),
                   (unsigned long long)json_get_count(soak, "workers"),
                   (unsigned long long)json_get_count(soak, "seed"));
    if (!check_whole(verdict, &problem))
        text_print(text, "Incomplete: %s.\n", problem.message);
    text_print(text, "%s It took %s. Folder: %s\n", conclusions[verdict_status(verdict, &problem)],
               facts_seconds(verdict).text, json_get_text(verdict, "folder"));
}

static void print_runtime(const json_t *verdict, enum side side, struct text *text) {
    const json_t *runtime = json_object_get(verdict, side_keys[side]);
    text_print(text, "%s on %s (%s)", json_get_text(runtime, "version"),
               facts_is_soft(verdict) ? "softgpu, with no real GPU" : json_get_text(runtime, "device"),
               json_get_text(runtime, "path"));
}

static void print_text(const json_t *verdict, struct text *text) {
    for (enum side side = 0; side < SIDES; side++) {
        text_print(text, "%s: ", side_labels[side]);
        print_runtime(verdict, side, text);
        text_print(text, "\n");
    }
    for (enum change change = 0; change < CHANGES; change++) {
        print_section(json_object_get(verdict, "programs"), "programs", change, text);
        print_section(json_object_get(verdict, "signatures"), "signatures", change, text);
    }
    print_left_out(json_object_get(verdict, "programs"), text);
    text_print(text, "\n");
    print_totals(verdict, text);
}

static void add_cases(struct junit *suite, const json_t *rows) {
    static const enum verdict meanings[CHANGES] = {
        [CHANGE_REGRESSED] = VERDICT_FAILURE, [CHANGE_UNTESTED] = VERDICT_ERROR, [CHANGE_UNCONFIRMED] = VERDICT_SKIP,
        [CHANGE_FIXED] = VERDICT_PASS,        [CHANGE_UNCHANGED] = VERDICT_PASS, [CHANGE_INCOMPARABLE] = VERDICT_SKIP};
    JSON_EACH (row, rows) {
        enum change change = 0;
        while (change + 1 < CHANGES && !is(row, change))
            change++;
        char class[32];
        struct text body = {0};
        TEXT_SET(class, "verdict.%s", facts_text_or(row, "part", "signatures"));
        text_print(&body, "%s\n", change_name(change));
        print_row(row, &body);
        enum verdict meaning = json_get_flag(row, "known") ? VERDICT_SKIP : meanings[change];
        junit_add_case(suite, (struct test_case){class, json_get_text(row, "name"), meaning, change_name(change),
                                                 meaning == VERDICT_PASS ? body.bytes : change_name(change), body.bytes,
                                                 .keeps_message = true});
        text_free(&body);
    }
}

static void print_junit(const json_t *verdict, struct text *text) {
    struct junit suite = {.summary = verdict};
    struct facts properties = {0};
    struct text totals = {0};
    struct error problem = {""};
    enum verdict whole = check_whole(verdict, &problem) ? VERDICT_PASS : VERDICT_ERROR;
    junit_add_case(&suite, (struct test_case){"verdict", "completed", whole, "hipshake", problem.message,
                                              .seconds = junit_seconds(verdict)});
    add_cases(&suite, json_object_get(verdict, "programs"));
    add_cases(&suite, json_object_get(verdict, "signatures"));
    for (enum side side = 0; side < SIDES; side++)
        print_runtime(verdict, side, &facts_add(&properties, side_labels[side], "%s", "")->text);
    print_totals(verdict, &totals);
    junit_finish(&suite, &properties, text_string(&totals), text);
    facts_free(&properties);
    text_free(&totals);
}

void verdict_print(const json_t *verdict, enum report_format format, struct text *text) {
    if (format == REPORT_JSON) {
        report_print(verdict, format, text);
        return;
    }
    json_t *clean = clean_copy(verdict);
    (format == REPORT_JUNIT ? print_junit : print_text)(clean, text);
    json_decref(clean);
}
