/* Soaks of a test suite. ctest is the real one, and scripts print what the other frameworks would. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <unistd.h>

#define SOAK "soak --backend soft --workers 1 "
#define RUN_CTEST " -- " CTEST " --test-dir build"

/* It names only its failures, and fails in every second start: at one check, and then at two. */
#define FLAKY                                                                                                          \
    "echo >>starts; n=$(wc -l <starts)\n"                                                                              \
    "[ $((n % 2)) = 1 ] && exec ./guest work\n"                                                                        \
    "echo 'a.cc:8: Failure'; echo \"Which is: $$\"; [ $n = 4 ] && echo 'a.cc:9: Failure'\n"                            \
    "echo '[  FAILED  ] Pool.Trim (3 ms)'; exit 1\n"

static int set_up(void **state) {
    struct error error;
    return command_set_up(state) || symlink(GUEST, "guest") || !file_make_folder("build", &error) ||
           unsetenv("CTEST_OUTPUT_ON_FAILURE") || unsetenv("CTEST_PARALLEL_LEVEL");
}

static void expect_test(const char *name, uint64_t passed, uint64_t failed, uint64_t skipped) {
    const json_t *found = NULL;
    JSON_EACH (test, json_object_get(result.summary, "tests"))
        found = json_has_text(test, "name", name) ? test : found;
    assert_non_null(found);
    assert_int_equal(json_get_count(found, "passed"), passed);
    assert_int_equal(json_get_count(found, "failed"), failed);
    assert_int_equal(json_get_count(found, "skipped"), skipped);
    assert_int_equal(json_get_count(json_object_get(found, "rate"), "trials"), passed + failed);
}

static const char *report(const char *format) {
    command_run_again("report run --format %s", format);
    return text_string(&result.out);
}

TEST(a_tests_rate_is_in_every_format_and_goes_on_through_a_resumption_and_a_merge) {
    write_file("flaky.sh", FLAKY);
    assert_int_equal(command_run(SOAK "--runs 1 --out first -- sh flaky.sh", NULL), 0);
    assert_int_equal(command_run(SOAK "--runs 2 --out run -- sh flaky.sh", NULL), 1);
    expect_test("Pool.Trim", 1, 1, 0);
    assert_int_equal(command_run_again("soak --resume run --runs 1 -- sh flaky.sh", NULL), 1);
    expect_test("Pool.Trim", 1, 2, 0);
    assert_int_equal(rename("run", "second"), 0);
    assert_int_equal(command_run("merge --out run first second", NULL), 1);
    expect_test("Pool.Trim", 2, 2, 0);
    assert_int_equal(finding_count(), 2);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(finding_text(i, "test"), "Pool.Trim");
        assert_int_equal(json_get_count(finding_at(i), "count"), 2 - i);
    }
    assert_contains(report("text"), "Test Pool.Trim failed in 2 of 4 starts (50%");
    assert_contains(report("markdown"), "Test Pool.Trim failed in 2 of 4 starts (50%");
    assert_contains(report("html"), "<b>Pool.Trim</b> failed in 2 of 4 starts (50%");
    assert_contains(report("junit"), "classname=\"hipshake.test\" name=\"Pool.Trim\" time=\"0.000\">\n"
                                     "      <failure type=\"test\" message=\"The test failed in 2 of 4 starts");
}

TEST(fail_fast_ends_the_soak_at_the_first_start_that_fails) {
    write_file("flaky.sh", FLAKY);
    write_file("starts", "");
    assert_int_equal(command_run(SOAK "--runs 50 --fail-fast --out run -- sh flaky.sh", NULL), 1);
    assert_int_equal(summary_count("starts", NULL), 2);
}

TEST(an_accepted_check_leaves_another_new_and_an_entry_for_the_exit_status_accepts_both) {
    write_file("flaky.sh", FLAKY);
    write_file("starts", "\n");
    write_file("known.txt", "");
    assert_int_equal(command_run(SOAK "--runs 1 --out run -- sh flaky.sh", NULL), 1);
    assert_int_equal(command_run_again("accept run --to known.txt", NULL), 0);
    write_file("starts", "\n\n\n");
    assert_int_equal(command_run(SOAK "--runs 1 --known known.txt --out run -- sh flaky.sh", NULL), 1);
    assert_true(json_get_flag(finding_at(0), "known"));
    assert_false(json_get_flag(finding_at(1), "known"));
    assert_int_equal(command_run(SOAK "--runs 1 --out run -- sh -c %s", "exit 1"), 1);
    write_file("known.txt", finding_text(0, "id"));
    write_file("starts", "\n\n\n");
    assert_int_equal(command_run(SOAK "--runs 1 --known known.txt --out run -- sh flaky.sh", NULL), 0);
    assert_int_equal(finding_count(), 2);
    assert_contains(report("junit"), "<skipped message=\"The test failed in 1 of 1 start");
}

TEST(ctest_gives_a_finding_for_each_test_that_fails_and_none_for_a_skip_or_a_death_test) {
    write_file("build/CTestTestfile.cmake", "add_test(check sh -c \"echo a.cc:8: Failure; exit 1\")\n"
                                            "add_test(one ../guest crash)\n"
                                            "add_test(two ../guest crash)\n"
                                            "add_test(skip sh -c \"exit 77\")\n"
                                            "add_test(death ../guest death-test)\n"
                                            "set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)\n");
    assert_int_equal(command_run(SOAK "--runs 1 --out run" RUN_CTEST, NULL), 1);
    assert_int_equal(finding_count(), 2);
    assert_string_equal(finding_text(0, "title"), "The test check fails its check at a.cc:8");
    assert_string_equal(finding_file(0, "stderr"), "a.cc:8: Failure\n");
    assert_contains(finding_text(1, "signature"), "SIGSEGV at guest@");
    assert_contains(text_string(&result.out), "It struck these tests: one, two");
    expect_test("death", 1, 0, 0);
    expect_test("skip", 0, 0, 1);
    assert_int_equal(command_run(SOAK "--runs 2 --out run" RUN_CTEST " -R skip", NULL), 3);
    assert_contains(text_string(&result.err), "skipped all its tests");
    assert_int_equal(summary_count("endings", "skipped"), 2);
    assert_int_equal(finding_count(), 0);
}

TEST(under_ctest_a_gpu_fault_and_a_hang_name_their_test) {
    write_file("build/CTestTestfile.cmake", "add_test(idle sleep 0.5)\nadd_test(gpu ../guest work)\n");
    assert_int_equal(command_run(SOAK "--runs 1 --inject fault,at=queue-create --out run" RUN_CTEST " -j2", NULL), 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
    assert_string_equal(finding_text(0, "test"), "gpu");
    write_file("build/CTestTestfile.cmake", "add_test(stuck sleep 600)\n");
    assert_int_equal(command_run(SOAK "--runs 1 --hang-after 2s --out run" RUN_CTEST, NULL), 1);
    assert_string_equal(finding_text(0, "kind"), "hang");
    assert_string_equal(finding_text(0, "test"), "stuck");
}

TEST(a_crash_names_the_test_that_pytests_variable_holds) {
    assert_int_equal(command_run(SOAK "--runs 1 --out run -- ./guest crash-in-pytest", NULL), 1);
    assert_string_equal(finding_text(0, "test"), "a.py::test_b[x y]");
}

TEST(a_hang_inside_catch2_names_its_test) {
    assert_int_equal(command_run(SOAK "--runs 1 --hang-after 1s --out run -- ./guest hang-in-catch", NULL), 1);
    assert_string_equal(finding_text(0, "kind"), "hang");
    assert_string_equal(finding_text(0, "test"), "stuck");
}

TEST(the_recipe_gives_each_copy_of_ctest_its_own_folder_and_number) {
    write_file("build/CTestTestfile.cmake",
               "add_test(one sh -c \"ls -d $HIPSHAKE_SCRATCH/Testing >copy-$HIPSHAKE_WORKER && ../guest work\")\n");
    write_file("soak-ctest.sh", "echo \"subdirs(\\\"$PWD/build\\\")\" > \"$HIPSHAKE_SCRATCH/CTestTestfile.cmake\"\n"
                                "exec " CTEST " --test-dir \"$HIPSHAKE_SCRATCH\" \"$@\"\n");
    file_remove_tree("build/Testing");
    assert_int_equal(command_run("soak --backend soft --workers 2 --runs 2 --out run -- sh soak-ctest.sh", NULL), 0);
    expect_test("one", 2, 0, 0);
    assert_int_equal(access("build/copy-0", F_OK), 0);
    assert_int_equal(access("build/copy-1", F_OK), 0);
    assert_int_equal(access("build/Testing", F_OK), -1);
}

TEST(a_command_that_starts_a_container_is_told_to_run_hipshake_inside_it) {
    assert_int_equal(symlink("/bin/true", "docker"), 0);
    assert_int_equal(command_run(SOAK "--runs 1 --out run -- ./docker run image", NULL), 3);
    assert_contains(text_string(&result.err), "run it inside the container");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tests_rate_is_in_every_format_and_goes_on_through_a_resumption_and_a_merge),
        cmocka_unit_test(fail_fast_ends_the_soak_at_the_first_start_that_fails),
        cmocka_unit_test(an_accepted_check_leaves_another_new_and_an_entry_for_the_exit_status_accepts_both),
        cmocka_unit_test(ctest_gives_a_finding_for_each_test_that_fails_and_none_for_a_skip_or_a_death_test),
        cmocka_unit_test(under_ctest_a_gpu_fault_and_a_hang_name_their_test),
        cmocka_unit_test(a_crash_names_the_test_that_pytests_variable_holds),
        cmocka_unit_test(a_hang_inside_catch2_names_its_test),
        cmocka_unit_test(the_recipe_gives_each_copy_of_ctest_its_own_folder_and_number),
        cmocka_unit_test(a_command_that_starts_a_container_is_told_to_run_hipshake_inside_it),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
