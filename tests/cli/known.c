#include "collector/json.h"
#include "repro/bundle/bundle.h"
#include "repro/bundle/issue.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <unistd.h>

/* Defect 34, in 6.3.3. */
#define RETAIN_CRASH "d = malloc size=64;h = retain addr=d"
#define INJECTED_FAULT "--inject fault,at=queue-create"

TEST(the_shipped_list_accepts_its_defects_beside_a_list_of_the_users) {
    assert_int_equal(command_replay("--known shipped", RETAIN_CRASH), 0);
    assert_true(json_get_flag(finding_at(0), "known") && json_get_flag(result.summary, "shipped_list"));
    assert_int_equal(command_replay("--known shipped " INJECTED_FAULT, "s = stream_create;stream_sync stream=s"), 1);
    write_file("mine", finding_text(0, "id"));
    assert_int_equal(
        command_replay("--known shipped --known mine " INJECTED_FAULT, "s = stream_create;stream_sync stream=s"), 0);
    assert_int_equal(command_replay("--known shipped --known mine", RETAIN_CRASH), 0);
    assert_int_equal(command_run("conform --backend soft --known shipped bugs/retain-ordinary-memory", NULL), 0);
}

TEST(a_file_named_shipped_is_reached_by_its_path_and_never_passed_over) {
    write_file("shipped", "kind=crash\n");
    int status = command_replay("--known shipped", RETAIN_CRASH);
    assert_contains(text_string(&result.err), "Write ./shipped for the file");
    assert_int_equal(command_replay("--known ./shipped", RETAIN_CRASH), 0);
    assert_null(json_object_get(result.summary, "shipped_list"));
    unlink("shipped");
    assert_int_equal(status, 2);
}

TEST(a_resumed_run_needs_the_shipped_list_again) {
    assert_int_equal(command_run("soak --backend soft --workers 1 --seed 1 --runs 2 --known shipped --out run", NULL),
                     0);
    assert_int_equal(command_run_again("soak --resume run --runs 2", NULL), 2);
    assert_contains(text_string(&result.err), "what --known avoids");
    assert_int_equal(command_run_again("soak --resume run --runs 2 --known shipped", NULL), 0);
}

TEST(a_report_says_when_no_shipped_list_applies) {
    assert_int_equal(command_replay("--known shipped", "device_count"), 0);
    assert_null(strstr(text_string(&result.out), "No shipped list"));
    command_edit_summary("run", "\"shipped_list\": true", "\"shipped_list\": false");
    assert_int_equal(command_run_again("report run", NULL), 0);
    assert_contains(text_string(&result.out), "No shipped list covers HIP 6.3");
    write_file("log", "all is well\n");
    assert_int_equal(command_run("triage --known shipped log", NULL), 0);
    assert_contains(text_string(&result.err), "accepts nothing here");
}

static void assert_names_defect(const char *text) {
    assert_contains(text, "listed as defect 34 in hipshake");
}

TEST(without_the_option_a_listed_finding_stays_new_and_names_its_defect_in_every_form) {
    static const char *const formats[] = {"text", "html", "markdown", "junit"};
    assert_int_equal(command_run("conform --backend soft bugs/retain-ordinary-memory", NULL), 1);
    assert_names_defect(text_string(&result.out));
    assert_int_equal(command_replay("", RETAIN_CRASH), 1);
    const json_t *defect = json_object_get(finding_at(0), "defect");
    assert_false(json_get_flag(finding_at(0), "known"));
    assert_string_equal(json_get_text(defect, "row"), "34");
    assert_contains(json_get_text(defect, "title"), "etain");
    char id[16];
    TEXT_SET(id, "%s", finding_text(0, "id"));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        assert_int_equal(command_run_again("report run --format %s", formats[i]), 0);
        assert_names_defect(text_string(&result.out));
    }
    struct bundle bundle = {0};
    struct text packed = {0};
    struct error error;
    assert_int_equal(command_run_again("bundle run %s --runs 1 -o b.tar.gz", id), 0);
    assert_true(file_read("b.tar.gz", MIB, &packed, &error) && bundle_unpack(&bundle, &packed, &error));
    assert_names_defect(text_string(bundle_find(&bundle, ISSUE_TEXT)));
    bundle_free(&bundle);
    text_free(&packed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shipped_list_accepts_its_defects_beside_a_list_of_the_users),
        cmocka_unit_test(a_file_named_shipped_is_reached_by_its_path_and_never_passed_over),
        cmocka_unit_test(a_resumed_run_needs_the_shipped_list_again),
        cmocka_unit_test(a_report_says_when_no_shipped_list_applies),
        cmocka_unit_test(without_the_option_a_listed_finding_stays_new_and_names_its_defect_in_every_form),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
