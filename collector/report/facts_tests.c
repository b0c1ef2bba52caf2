/* The tests of a user's command, and their rates. */
#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/folder.h"

/* A test that failed with no new finding failed in a known way, or in a start that passed all the same. */
enum verdict facts_test_verdict(const json_t *summary, const json_t *test) {
    JSON_EACH (id, json_object_get(test, "ids")) {
        const json_t *finding = folder_finding(summary, json_string_value(id) ?: "");
        if (finding && !json_get_flag(finding, "known"))
            return VERDICT_FAILURE;
    }
    return json_get_count(test, "failed") || !json_get_count(test, "passed") ? VERDICT_SKIP : VERDICT_PASS;
}

void facts_print_test_rate(const json_t *test, struct text *text) {
    enum { MOST_IDS = 5 };
    const json_t *rate = json_object_get(test, "rate"), *ids = json_object_get(test, "ids");
    uint64_t skipped = json_get_count(test, "skipped");
    if (json_get_count(rate, "trials"))
        text_print(text, "failed in %s of %s (%s; 95%% interval: %.3g%% to %.3g%%)%s",
                   units_count(json_get_count(rate, "hits")).text,
                   facts_amount(json_get_count(rate, "trials"), "start").text, facts_percent(test).text,
                   100 * json_get_real(rate, "low"), 100 * json_get_real(rate, "high"), skipped ? ", and " : "");
    if (skipped)
        text_print(text, "was skipped in %s", facts_amount(skipped, "start").text);
    text_print(text, "%s", json_array_size(ids) ? ": " : "");
    facts_print_some(ids, MOST_IDS, text);
}

enum group { GROUP_FAILED, GROUP_PASSED, GROUP_SKIPPED, GROUPS };

static enum group group_of(const json_t *test) {
    if (json_get_count(test, "failed"))
        return GROUP_FAILED;
    return json_get_count(test, "passed") ? GROUP_PASSED : GROUP_SKIPPED;
}

json_t *facts_tests_in_order(const json_t *summary) {
    json_t *tests = json_array();
    for (enum group group = 0; group < GROUPS; group++)
        JSON_EACH (test, json_object_get(summary, "tests"))
            if (group_of(test) == group)
                json_array_append(tests, test);
    return tests;
}

void facts_of_tests(const json_t *summary, struct facts *facts) {
    const json_t *tests = json_object_get(summary, "tests");
    uint64_t counts[GROUPS] = {0};
    if (!json_array_size(tests))
        return;
    JSON_EACH (test, tests)
        counts[group_of(test)]++;
    struct fact *fact =
        facts_add(facts, "Tests", "Your command named %s: %s failed at least once, %s never failed, and %s never ran.",
                  facts_amount(json_array_size(tests), "test").text, units_count(counts[GROUP_FAILED]).text,
                  units_count(counts[GROUP_PASSED]).text, units_count(counts[GROUP_SKIPPED]).text);
    if (json_get_flag(summary, "tests_left_out"))
        text_print(&fact->text, " It has more tests, which the list had no room for.");
}

/* The hits of a crash, a hang or a GPU fault can be in several tests. */
void facts_of_struck_tests(const json_t *finding, struct facts *facts) {
    enum { MOST_NAMED = 10 };
    json_t *names = json_array();
    JSON_EACH (circumstances, json_object_get(finding, "circumstances"))
        if (*json_get_text(circumstances, "test"))
            json_include_text(names, json_get_text(circumstances, "test"));
    if (json_array_size(names) > 1)
        facts_print_some(names, MOST_NAMED, &facts_add(facts, "Tests", "It struck these tests: ")->text);
    json_decref(names);
}
