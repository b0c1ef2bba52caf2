#include "tests/triage/files.h"

#define RATE(hits, trials) "'rate': {'hits': " #hits ", 'trials': " #trials ", 'unit': 'start'}"
#define FAULT(id) "{'id': '" id "', 'kind': 'gpu-fault', 'symptom': 'rocr-fault:page-not-present'"
#define CRASH(id, op, site)                                                                                            \
    "{'id': '" id "', 'fields': {'kind': 'crash', 'reason': 'SIGSEGV', 'op': '" op "', 'site': '" site "'}}"

static json_t *comparison;

static int tear_down(void **state) {
    json_decref(comparison);
    return command_tear_down(state);
}

/* `fields` and `findings` are JSON with single quotes. */
static void write_soak(const char *path, const char *fields, const char *findings) {
    char text[2000];
    TEXT_SET(text, "{'format': 1, 'hipshake': '0.1.0', 'command': 'soak', %s, 'findings': [%s]}", fields, findings);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    write_file(path, text);
}

/* Runs diff for JSON, which goes to `comparison`, and then for text. */
static int diff(const char *old, const char *new) {
    char words[200];
    TEXT_SET(words, "diff %s %s --json", old, new);
    int status = command_run_again(words, NULL);
    json_decref(comparison);
    comparison = json_loads(text_string(&result.out), 0, NULL);
    TEXT_SET(words, "diff %s %s", old, new);
    assert_int_equal(command_run_again(words, NULL), status);
    return status;
}

static void assert_counts(size_t new, size_t gone, size_t still) {
    assert_int_equal(json_integer_value(json_object_get(comparison, "format")), 1);
    assert_int_equal(json_array_size(json_object_get(comparison, "new")), new);
    assert_int_equal(json_array_size(json_object_get(comparison, "gone")), gone);
    assert_int_equal(json_array_size(json_object_get(comparison, "still")), still);
}

static const char *first(const char *section, const char *key) {
    const char *text = json_string_value(json_object_get(json_array_get(json_object_get(comparison, section), 0), key));
    return text ? text : "";
}

TEST(findings_are_new_gone_or_still_there_by_id) {
    write_soak("old", "'trials': 9", "{'id': '00000000000a'}, {'id': '00000000000b'}");
    write_soak("new", "'trials': 9", "{'id': '00000000000b'}, {'id': '00000000000c'}");
    assert_int_equal(diff("old", "new"), 1);
    assert_counts(1, 1, 1);
    assert_string_equal(first("new", "id"), "00000000000c");
    assert_string_equal(first("gone", "id"), "00000000000a");
    assert_string_equal(first("still", "matched_by"), "id");
    write_soak("new", "'trials': 9", "{'id': '00000000000c', 'known': true}");
    assert_int_equal(diff("old", "new"), 0);
    assert_counts(1, 2, 0);
}

TEST(a_log_matches_an_injected_start_up_fault_in_either_order) {
    write_file("ci.log", IN_STREAM_CREATE NOT_PRESENT);
    write_file("other.log", READ_ONLY);
    assert_int_equal(command_run("soak --profile startup --inject fault,at=queue-create,rate=1 --workers 1 --runs 3 "
                                 "--out run",
                                 NULL),
                     1);
    for (int order = 0; order < 2; order++) {
        assert_int_equal(order ? diff("run", "ci.log") : diff("ci.log", "run"), 0);
        assert_counts(0, 0, 1);
        assert_string_equal(first("still", "shared_symptom"), "rocr-fault:page-not-present");
        assert_string_equal(first("still", "call_in_flight"), "agrees");
        assert_contains(text_string(&result.out), "by symptom only: rocr-fault:page-not-present");
        assert_contains(text_string(&result.out), order ? "OLD is an injected fault" : "NEW is an injected fault");
    }
    assert_int_equal(diff("other.log", "run"), 1);
    assert_counts(1, 1, 0);
}

TEST(a_match_by_symptom_says_whether_the_call_agrees) {
    static const char *const cases[][2] = {
        {FAULT("00000000000a") "}", "unknown"},
        {FAULT("00000000000a") ", 'op': 'copy', 'in_flight': {'copy': 5}}", "differs"},
        {FAULT("00000000000a") ", 'op': 'copy', 'in_flight': {'copy': 5, 'stream_create': 1}}", "agrees"},
        {"{'id': '00000000000a', 'symptom': 'x', 'symptoms': ['x', 'rocr-fault:page-not-present']}", "unknown"}};
    write_file("ci.log", IN_STREAM_CREATE NOT_PRESENT);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_soak("new", "'trials': 9", cases[i][0]);
        assert_int_equal(diff("ci.log", "new"), 0);
        assert_string_equal(first("still", "call_in_flight"), cases[i][1]);
        assert_null(strstr(text_string(&result.out), "injected"));
    }
}

TEST(a_symptom_joins_a_log_to_each_soak_finding_but_not_those_to_each_other) {
    write_file("ci.log", NOT_PRESENT);
    write_soak("old", "'trials': 9", FAULT("00000000000a") "}, " FAULT("00000000000b") "}");
    write_soak("new", "'trials': 9", FAULT("00000000000c") "}");
    assert_int_equal(diff("old", "new"), 1);
    assert_counts(1, 2, 0);
    assert_int_equal(diff("old", "ci.log"), 0);
    assert_counts(0, 0, 2);
}

TEST(a_crash_matches_across_builds_if_its_other_fields_agree) {
    static const char *const others[] = {CRASH("00000000000b", "unmap", "libamdhip64@1111+0x20"),
                                         CRASH("00000000000b", "map", "libamdhip64@2222+0x10"),
                                         CRASH("00000000000b", "unmap", "libhsa-runtime64@2222+0x10")};
    write_soak("old", "'trials': 9", CRASH("00000000000a", "unmap", "libamdhip64@1111+0x10"));
    write_soak("new", "'trials': 9", CRASH("00000000000b", "unmap", "libamdhip64@2222+0x90"));
    assert_int_equal(diff("old", "new"), 0);
    assert_string_equal(first("still", "matched_by"), "fields");
    assert_contains(text_string(&result.out), "another build");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        write_soak("new", "'trials': 9", others[i]);
        assert_int_equal(diff("old", "new"), 1);
    }
}

/* 10 in 100 is at least 4.9%, which 60 trials would miss less than one time in 20. */
TEST(a_finding_is_called_gone_only_as_surely_as_the_new_run_shows) {
    static const char *const cases[][3] = {
        {"'trials': 60", "rarer", "below 6% of trials"},
        {"'trials': 59", "too-short", "too short to tell whether it is gone: that takes 60 trials"},
        {"'trials': 900, 'complete': false", "incomplete", "didn't complete"},
        {"'trials': 900, 'stopped': 'interrupted'", "incomplete", "didn't complete: interrupted"},
        {"'trials': 900, 'profile': 'vmm'", "not-comparable", "differ in profile"},
        {"'trials': 900, 'programs': [{'runs_counted': 3}, {'runs_counted': 897}]", "too-short", "none of 3 trials"}};
    write_soak("old", "'trials': 100", "{'id': '00000000000a', " RATE(10, 100) "}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_soak("new", cases[i][0], "");
        assert_int_equal(diff("old", "new"), 0);
        assert_string_equal(first("gone", "evidence"), cases[i][1]);
        assert_contains(text_string(&result.out), "10 of 100 trials");
        assert_contains(text_string(&result.out), cases[i][2]);
        assert_int_equal(strstr(text_string(&result.out), "rarer") != NULL, i == 0);
    }
    write_file("clean.log", "fine\n");
    assert_int_equal(diff("old", "clean.log"), 0);
    assert_string_equal(first("gone", "evidence"), "no-rate");
}

TEST(a_saved_summary_is_read_in_any_layout_and_from_a_pipe) {
    write_file("a.log", NOT_PRESENT);
    write_file("known.txt", "kind=gpu-fault\n");
    write_file("clean.log", "fine\n");
    assert_int_equal(triage("--known known.txt a.log"), 0);
    assert_int_equal(json_dump_file(result.summary, "sorted.json", JSON_SORT_KEYS | JSON_INDENT(4)), 0);
    assert_int_equal(json_dump_file(result.summary, "run/summary.json", JSON_SORT_KEYS | JSON_COMPACT), 0);
    squeeze("sorted.gz", ARCHIVE_FILTER_GZIP, "sorted.json");
    static const char *const forms[] = {"sorted.json", "sorted.gz", "run", "run/summary.json"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_int_equal(diff("clean.log", forms[i]), 0);
        assert_counts(1, 0, 0);
    }
    assert_int_equal(run_piped("diff clean.log -", "sorted.json"), 0);
    assert_contains(text_string(&result.out), "New: 1");
}

TEST(a_log_of_json_lines_is_triaged) {
    write_file("clean.log", "fine\n");
    write_file("lines.json", "{\"format\": \"text\", \"log\": \"go\"}\n{\"log\": \"" NOT_PRESENT_LINE "\"}\n");
    assert_int_equal(diff("clean.log", "lines.json"), 1);
}

TEST(bad_input_gets_status_2_and_no_comparison) {
    static const char *const cases[][2] = {{"diff good", "needs OLD and NEW"},
                                           {"diff - -", "only one"},
                                           {"diff good missing", "missing: cannot read it"},
                                           {"diff nothing good", "neither a run nor a log"},
                                           {"diff good killed", "is empty"},
                                           {"diff good short", "short: the summary is damaged"},
                                           {"diff good later", "later release"},
                                           {"diff nameless good", "finding 1 has no id"}};
    write_soak("good", "'trials': 9", "");
    write_soak("short", "'trials': 9", "");
    cut("short", 2);
    write_soak("later", "'format': 2", "");
    write_soak("nameless", "'trials': 9", "7");
    make_folder("nothing");
    make_folder("killed");
    write_file("killed/summary.json", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_run(cases[i][0], NULL), 2);
        assert_contains(text_string(&result.err), cases[i][1]);
        assert_int_equal(result.out.length, 0);
    }
}

TEST(odd_values_in_a_summary_stay_text) {
    write_soak("old", "'trials': -1, 'runtime': 3",
               "{'id': '00000000000a', 'signature': '\\u001b[2J\\nforged', 'symptoms': [1, null], 'fields': [], "
               "'remarks': ['forged'], 'old': 4, 'evidence': 'rarer', " RATE(5, 2) "}");
    write_soak("new", "'trials': 9223372036854775807, 'stopped': '\\u001b[2J'", "");
    assert_int_equal(diff("old", "new"), 0);
    assert_string_equal(first("gone", "evidence"), "incomplete");
    assert_contains(text_string(&result.out), "?[2J?forged");
    assert_null(strchr(text_string(&result.out), '\x1b'));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(findings_are_new_gone_or_still_there_by_id),
        cmocka_unit_test(a_log_matches_an_injected_start_up_fault_in_either_order),
        cmocka_unit_test(a_match_by_symptom_says_whether_the_call_agrees),
        cmocka_unit_test(a_symptom_joins_a_log_to_each_soak_finding_but_not_those_to_each_other),
        cmocka_unit_test(a_crash_matches_across_builds_if_its_other_fields_agree),
        cmocka_unit_test(a_finding_is_called_gone_only_as_surely_as_the_new_run_shows),
        cmocka_unit_test(a_saved_summary_is_read_in_any_layout_and_from_a_pipe),
        cmocka_unit_test(a_log_of_json_lines_is_triaged),
        cmocka_unit_test(bad_input_gets_status_2_and_no_comparison),
        cmocka_unit_test(odd_values_in_a_summary_stay_text),
    };
    return cmocka_run_group_tests(tests, command_set_up, tear_down);
}
