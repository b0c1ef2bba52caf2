#include "collector/json.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <unistd.h>

static int set_up(void **state) {
    int status = command_set_up(state);
    command_run("replay --backend soft --runs 2 --out a %s", CORPUS "/defects/import-leaks.prog");
    command_run("replay --backend soft --runs 3 --out b %s", CORPUS "/defects/import-leaks.prog");
    write_file("ci.log", "HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang\n");
    command_run("triage --out c ci.log", NULL);
    return status;
}

TEST(counts_and_rates_add_up_and_the_findings_files_are_copied) {
    assert_int_equal(command_run("merge --out run a b c", NULL), 1);
    assert_int_equal(finding_count(), 2);
    assert_int_equal(summary_count("starts", NULL), 5);
    assert_int_equal(json_get_count(finding_at(0), "count"), 5);
    assert_int_equal(json_get_count(json_object_get(finding_at(0), "rate"), "trials"), 5);
    assert_int_equal(json_array_size(json_object_get(finding_at(0), "runs")), 2);
    assert_contains(finding_file(0, "program"), "import");
    assert_string_equal(finding_text(1, "kind"), "gpu-hang");
}

TEST(order_grouping_and_repeats_make_no_difference) {
    command_run("merge --out run a b c", NULL);
    json_t *expected = json_incref(result.summary);
    command_run("merge --out run c b a b", NULL);
    assert_true(json_equal(result.summary, expected));
    command_run_again("merge --out run a run", NULL);
    assert_true(json_equal(result.summary, expected));
    command_run("merge --out part c b", NULL);
    command_run("merge --out run a", NULL);
    command_run_again("merge --out run part", NULL);
    assert_true(json_equal(result.summary, expected));
    json_decref(expected);
}

TEST(bad_input_changes_nothing) {
    assert_int_equal(command_run("merge --out run a missing", NULL), 2);
    assert_int_equal(command_run("merge --out run a ci.log", NULL), 2);
    assert_contains(text_string(&result.err), "triage --out");
    assert_false(file_exists("run"));
    assert_int_equal(command_run("merge --out a b", NULL), 2);
    assert_contains(text_string(&result.err), "already holds a run");
    assert_false(file_exists("a/runs"));

    assert_int_equal(command_run("replay --backend soft --out damaged %s", CORPUS "/defects/import-leaks.prog"), 1);
    write_file("damaged/workers.jsonl", "not json\n");
    assert_int_equal(command_run("merge --out run a damaged", NULL), 2);
    assert_contains(text_string(&result.err), "damaged/workers.jsonl:1");
    assert_false(file_exists("run"));
    command_run("merge --out run a", NULL);
    assert_int_equal(command_run_again("merge --out run damaged", NULL), 2);
    assert_int_equal(command_run_again("merge --out run b", NULL), 1);
    assert_int_equal(summary_count("starts", NULL), 5);
}

TEST(links_in_a_run_are_not_followed) {
    char path[200];
    write_file("secret", "secret");
    assert_int_equal(symlink("../../secret", "b/findings/link"), 0);
    command_run("merge --out run b", NULL);
    TEXT_SET(path, "run/runs/%s/findings/link", finding_text(0, "run"));
    assert_false(file_exists(path));
    assert_int_equal(symlink("../secret", "b/workers.old.jsonl"), 0);
    assert_int_equal(command_run("merge --out run a b", NULL), 2);
    assert_false(file_exists("run"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_rates_add_up_and_the_findings_files_are_copied),
        cmocka_unit_test(order_grouping_and_repeats_make_no_difference),
        cmocka_unit_test(bad_input_changes_nothing),
        cmocka_unit_test(links_in_a_run_are_not_followed),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
