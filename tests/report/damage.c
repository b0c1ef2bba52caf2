/* A run folder may come from anyone's disk. */
#include "collector/json.h"
#include "collector/merge/merge.h"
#include "collector/report/report.h"
#include "collector/run/folder.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "tests/cli/command.h"
#include "tests/test.h"

static struct error error;

static json_t *odd_value(struct random *random) {
    static const char *const values[] = {"null",
                                         "true",
                                         "-1",
                                         "9223372036854775807",
                                         "1e300",
                                         "-1e300",
                                         "\"\"",
                                         "[]",
                                         "{}",
                                         "[null, 7]",
                                         "[{}]",
                                         "\"../../outside\"",
                                         "\"<x>\\u001b[2J\""};
    return json_loads(values[random_below(random, COUNT_OF(values))], JSON_DECODE_ANY, NULL);
}

/* Ids are left alone: a summary without them is refused outright. */
static void damage(json_t *json, struct random *random) { /* NOLINT(misc-no-recursion) */
    const char *key;
    json_t *value;
    json_object_foreach (json, key, value)
        if (strcmp(key, "id") != 0 && strcmp(key, "format") != 0 && strcmp(key, "findings") != 0 &&
            random_chance(random, 0.08))
            json_object_set_new(json, key, odd_value(random));
        else
            damage(value, random);
    JSON_EACH (item, json)
        damage(item, random);
}

static void check_every_form(const json_t *summary) {
    for (enum report_format format = 0; format < REPORT_FORMATS; format++) {
        struct text text = {0};
        report_print(summary, format, &text);
        assert_true(text.length > 0);
        assert_null(strchr(text_string(&text), '\033'));
        if (format == REPORT_HTML || format == REPORT_JUNIT)
            assert_null(strstr(text_string(&text), "<x>"));
        text_free(&text);
    }
}

TEST(a_summary_with_any_value_in_any_field_is_printed_and_merged_safely) {
    struct random random = {1};
    command_replay("--inject fault,at=dispatch,address=neighbour",
                   "process 0;d = malloc size=8;barrier a;barrier b;process 1;barrier a;d = malloc size=8;fill addr=d "
                   "size=8;device_sync;barrier b");
    assert_int_equal(finding_count(), 1);
    for (int round = 0; round < 150; round++) {
        json_t *summary = json_deep_copy(result.summary);
        damage(summary, &random);
        check_every_form(summary);
        assert_int_equal(json_dump_file(summary, "run/summary.json", 0), 0);
        json_t *merged = merge_runs((char *[]){"run"}, 1, "merged", NULL, &error);
        assert_non_null(merged);
        check_every_form(merged);
        file_remove_tree("merged");
        json_decref(merged);
        json_decref(summary);
    }
}

TEST(what_is_no_summary_is_refused_with_the_reason) {
    static const char *const cases[][2] = {{"", "is empty"},
                                           {"{\"format\": 1, \"findin", "not the summary of a run"},
                                           {"{\"format\": 2, \"findings\": []}", "use a later release"},
                                           {"{\"format\": 1, \"findings\": [{\"id\": \"../x\"}]}", "has no id"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("summary.json", cases[i][0]);
        assert_int_equal(command_run("report summary.json", NULL), 2);
        assert_contains(text_string(&result.err), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_summary_with_any_value_in_any_field_is_printed_and_merged_safely),
        cmocka_unit_test(what_is_no_summary_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
