#include "collector/run/test_rates.h"

#include "collector/findings/rate.h"
#include "collector/json.h"
#include "collector/run/secrets.h"

enum { MOST_IDS = 32 };

/* A test that is new to the list has passed in the earlier starts that named only failures and skips. */
static json_t *entry_for(struct test_rates *rates, const char *name, uint64_t earlier_passes) {
    if (!rates->by_name)
        rates->by_name = json_object();
    if (!json_object_get(rates->by_name, name))
        json_object_set_new_nocheck(
            rates->by_name, name,
            json_pack("{sIsisi}", "passed", (json_int_t)earlier_passes, "failed", 0, "skipped", 0));
    return json_object_get(rates->by_name, name);
}

static void pass_the_others(struct test_rates *rates, const json_t *named, uint64_t starts) {
    const char *name;
    json_t *entry;
    json_object_foreach (rates->by_name, name, entry)
        if (!json_object_get(named, name))
            json_add_count(entry, "passed", starts);
    rates->silent_starts += starts;
}

static void count_result(json_t *entry, enum suite_result result) {
    json_add_count(entry, result == SUITE_FAILED ? "failed" : result == SUITE_PASSED ? "passed" : "skipped", 1);
}

/* A test has failed if a finding struck it, whatever its framework says. */
void test_rates_add_start(struct test_rates *rates, const struct evidence *evidence, const struct incident *incident,
                          size_t most) {
    const struct suite *suite = evidence->suite;
    enum worker_outcome outcome = incident->outcome;
    if (!suite || (outcome != OUTCOME_FINISHED && outcome != OUTCOME_FINDING && outcome != OUTCOME_SKIPPED))
        return;
    bool is_silent = !suite->stopped_early && (outcome == OUTCOME_FINISHED || incident->is_from_tests);
    bool has_hung = signature_has(&incident->signature, FIELD_REASON, "no-return");
    json_t *named = json_object();
    ARRAY_EACH (test, suite->tests) {
        bool is_struck = (size_t)(test - suite->tests.items) + 1 == incident->struck_test;
        enum suite_result result = is_struck || (has_hung && test->is_running) ? SUITE_FAILED : test->result;
        char name[sizeof test->name];
        TEXT_SET(name, "%s", test->name);
        secrets_remove_from_buffer(name, sizeof name);
        is_silent &= result != SUITE_PASSED && !test->ctest_number;
        bool has_room = json_object_size(rates->by_name) < most || json_object_get(rates->by_name, name);
        rates->is_full |= !has_room;
        if (!*name || !result || !has_room)
            continue;
        count_result(entry_for(rates, name, rates->silent_starts), result);
        json_object_set_nocheck(named, name, json_true());
    }
    if (is_silent)
        pass_the_others(rates, named, 1);
    json_decref(named);
}

static void add_id(json_t *entry, const char *id) {
    if (entry && json_array_size(json_object_get(entry, "ids")) < MOST_IDS)
        json_include_text(json_need_array(entry, "ids"), id);
}

void test_rates_add_finding(struct test_rates *rates, const char *test, const char *id) {
    add_id(json_object_get(rates->by_name, test), id);
}

static void add_entry(json_t *entry, const json_t *other) {
    json_add_count(entry, "passed", json_get_count(other, "passed"));
    json_add_count(entry, "failed", json_get_count(other, "failed"));
    json_add_count(entry, "skipped", json_get_count(other, "skipped"));
    JSON_EACH (id, json_object_get(other, "ids"))
        add_id(entry, json_string_value(id) ?: "");
}

void test_rates_add_summary(struct test_rates *rates, const json_t *summary) {
    json_t *named = json_object();
    JSON_EACH (test, json_object_get(summary, "tests")) {
        add_entry(entry_for(rates, json_get_text(test, "name"), rates->silent_starts), test);
        json_object_set(named, json_get_text(test, "name"), json_true());
    }
    rates->is_full |= json_get_flag(summary, "tests_left_out");
    pass_the_others(rates, named,
                    json_get_flag(summary, "tests_left_out") ? 0 : json_get_count(summary, "silent_starts"));
    json_decref(named);
}

void test_rates_take(struct test_rates *rates, struct test_rates *other) {
    const char *name;
    json_t *entry;
    json_object_foreach (other->by_name, name, entry)
        add_entry(entry_for(rates, name, 0), entry);
    rates->is_full |= other->is_full;
    test_rates_free(other);
}

void test_rates_set_in_summary(const struct test_rates *rates, json_t *summary) {
    const char *name;
    json_t *entry;
    json_object_foreach (rates->by_name, name, entry) {
        uint64_t failed = json_get_count(entry, "failed"), trials = failed + json_get_count(entry, "passed");
        json_t *test = json_object(), *copy = json_deep_copy(entry);
        json_set_text(test, "name", name);
        json_object_update_new(test, copy);
        if (trials)
            json_object_set_new(test, "rate", rate_json(failed, trials, "start"));
        json_array_append_new(json_need_array(summary, "tests"), test);
    }
    if (rates->silent_starts)
        json_set_count(summary, "silent_starts", rates->silent_starts);
    if (rates->is_full)
        json_set_flag(summary, "tests_left_out", true);
}

void test_rates_free(struct test_rates *rates) {
    json_decref(rates->by_name);
    *rates = (struct test_rates){0};
}
