/* Over made-up runs with every kind of ending: the status and all the formats agree, and 0 means tested and clean. */
#include "collector/json.h"
#include "collector/report/report.h"
#include "lib/base/random.h"
#include "supervisor/campaign/campaign.h"
#include "tests/test.h"

/* What the test knows to be true of a run that it made up. */
struct truth {
    bool has_new, is_undone;
};

static const char *const troubles[] = {
    "{'complete': false}",
    "{'stopped': 'after a hang on a real GPU, which others may share'}",
    "{'stopped': 'after the kernel told of a hang of this GPU'}",
    "{'could_not_test': 'the engine keeps dying'}",
    "{'endings': {'harness_error': 1}}",
    "{'endings': {'interrupted': 30}}",
    "{'endings': {'cut_short': 30}, 'short_of_memory': 30}",
    "{'calls': 0}",
    "{'unfinished_commands': 1}",
    "{'command_used_no_gpu': true}",
    "{'programs': [{'file': 'a', 'outcome': 'incomplete'}]}",
    "{'programs': [{'file': 'a', 'outcome': 'unsupported'}]}",
    "{'programs': [{'file': 'a', 'outcome': 'pass'}, {'file': 'b', 'outcome': 'cut-short'}]}",
    "{'programs': [{'file': 'a', 'outcome': 'interrupted'}]}",
    "{'shards': [{'command': 'soak', 'count': 4, 'missing': [2], 'doubled': []}]}",
    "{'runs': [{'command': 'soak', 'complete': true, 'stopped': 'after a hang on a real GPU'}]}",
    "{'runs': [{'command': 'soak', 'complete': false}]}",
    "{'command': 'triage', 'inputs': {'files': 1, 'bytes': 0}}",
    "{'unread': [{'path': 'a.gz', 'problem': 'it is cut off'}]}",
};

static const char *const harmless[] = {
    "{'stopped': 'SIGINT'}",
    "{'endings': {'killed': 3}}",
    "{'endings': {'finding': 2}, 'cold_starts': 2}",
    "{'unread': [{'path': 'a.png', 'problem': 'it is no text', 'skipped': true}]}",
    "{'programs': [{'file': 'a', 'outcome': 'pass'}]}",
};

static void update(json_t *run, const char *fields) {
    char *text = memory_copy_string(fields);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    json_t *more = json_loads(text, 0, NULL);
    assert_int_equal(json_object_update_recursive(run, more), 0);
    json_decref(more);
    free(text);
}

static json_t *make_run(struct random *random, struct truth *truth) {
    json_t *run = json_object();
    update(run, "{'format': 1, 'command': 'soak', 'backend': 'hip', 'complete': true, 'calls': 900, 'starts': 10, "
                "'endings': {'finished': 10}, 'findings': []}");
    *truth = (struct truth){0};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (random_chance(random, 0.3))
            update(run, harmless[i]);
    for (; random_chance(random, 0.5); truth->is_undone = true)
        update(run, troubles[random_below(random, COUNT_OF(troubles))]);
    for (unsigned i = 0; random_chance(random, 0.4); i++) {
        bool is_known = random_chance(random, 0.6);
        truth->has_new |= !is_known;
        json_array_append_new(json_object_get(run, "findings"),
                              json_pack("{sosssssisb}", "id", json_sprintf("%012x", i), "kind", "crash", "signature",
                                        "SIGSEGV", "count", 1, "known", is_known));
    }
    return run;
}

static bool shows(const json_t *run, enum report_format format, const char *words) {
    struct text text = {0};
    report_print(run, format, &text);
    bool is_there = strstr(text_string(&text), words);
    text_free(&text);
    return is_there;
}

TEST(the_status_and_every_format_agree_and_zero_means_work_done_and_nothing_new) {
    static const char *const words[] = {
        [EXIT_NOTHING_NEW] = "Nothing new", [EXIT_NEW_FINDING] = "Failed:", [EXIT_COULD_NOT_TEST] = "Incomplete:"};
    unsigned seen[COUNT_OF(words)] = {0};
    for (uint64_t seed = 1; seed <= 600; seed++) {
        struct truth truth;
        struct error error = {""};
        json_t *run = make_run(&(struct random){seed}, &truth);
        enum exit_status status = campaign_status(run, &error);
        enum exit_status otherwise = truth.is_undone ? EXIT_COULD_NOT_TEST : EXIT_NOTHING_NEW;
        if (status != (truth.has_new ? EXIT_NEW_FINDING : otherwise))
            fail_msg("status %d for %s", status, json_dumps(run, 0));
        seen[status]++;
        assert_int_equal(*error.message != '\0', status == EXIT_COULD_NOT_TEST);
        assert_int_equal(shows(run, REPORT_JUNIT, "<failure"), truth.has_new);
        assert_int_equal(shows(run, REPORT_JUNIT, "<error"), truth.is_undone);
        assert_true(shows(run, REPORT_MARKDOWN, words[status]) && shows(run, REPORT_HTML, words[status]));
        assert_true(shows(run, REPORT_TEXT, error.message));
        json_decref(run);
    }
    assert_true(seen[EXIT_NOTHING_NEW] > 50 && seen[EXIT_NEW_FINDING] > 50 && seen[EXIT_COULD_NOT_TEST] > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_status_and_every_format_agree_and_zero_means_work_done_and_nothing_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
