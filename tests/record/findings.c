/* What recording adds to the findings of `soak -- COMMAND`, and what it must leave as it is. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/record/application.h"
#include "tests/releases.h"
#include "tests/test.h"

#define SOAK "soak " SKIPPING "--out run --workers 1 --runs 1 "

static size_t count_lines(const char *path, const char *ignored_start) {
    struct text text = {0};
    size_t count = 0;
    assert_true(file_read(path, SIZE_MAX / 2, &text, &(struct error){""}));
    for (const char *line = text_string(&text); *line; line = strchr(line, '\n') + 1)
        count += !ignored_start || !text_starts_with(line, ignored_start);
    text_free(&text);
    return count;
}

static void compile_minimal_file(void) {
    char folder[PATH_MAX], command[4 * PATH_MAX];
    TEXT_SET(folder, "%s", release_library(&releases[RELEASE_6_3]));
    *strrchr(folder, '/') = '\0';
    TEXT_SET(command,
             "cc -D__HIP_PLATFORM_AMD__ -I'%s/../include' small.c '%s/libamdhip64.so.6' -Wl,--allow-shlib-undefined "
             "-o small",
             folder, folder);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

TEST(a_crash_after_300_calls_becomes_a_few_lines_of_c_that_crash_in_the_same_place) {
    char id[16];
    assert_int_equal(command_run(SOAK "-- %s crash", APPLICATION), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_string_equal(finding_text(0, "op"), "retain");
    assert_string_equal(finding_text(0, "api"), "hipMemRetainAllocationHandle");
    assert_contains(finding_file(0, "program"), "The program has 305 of the 305 calls");
    assert_contains(finding_file(0, "journal"), "hipMemRetainAllocationHandle: retain addr=0x");
    assert_contains(finding_file(0, "journal"), "IN FLIGHT");
    assert_contains(finding_file(0, "timeline"), "\"retain\"");

    assert_int_equal(command_run_again("replay --out again run %s", id), 1);
    assert_contains(text_string(&result.out), "came back as");
    assert_int_equal(command_run_again("bundle --runs 1 -o bug.tar.gz run %s", id), 0);
    assert_contains(text_string(&result.out), "1 of 1");
    assert_int_equal(command_run_again("minimize -o small.prog run %s", id), 0);
    assert_in_range(count_lines("small.prog", "#") - 1, 2, 4);
    assert_int_equal(command_run_again("emit-c --style minimal -o small.c small.prog", NULL), 0);
    assert_in_range(count_lines("small.c", NULL), 1, 40);
    compile_minimal_file();
    assert_int_equal(command_run(SOAK "-- ./small", NULL), 1);
    assert_string_equal(finding_text(0, "id"), id);
}

TEST(a_finding_has_the_same_id_with_and_without_recording) {
    static const char *const deeds[][2] = {{"bad-pointer", "hipMemCreate"}, {"bad-kernel-argument", "hipLaunchKernel"}};
    char id[16];
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(command_run(SOAK "--no-record -- " APPLICATION " %s", deeds[i][0]), 1);
        TEXT_SET(id, "%s", finding_text(0, "id"));
        assert_string_equal(finding_text(0, "program"), "");
        assert_string_equal(finding_text(0, "api"), "");
        assert_int_equal(command_run(SOAK "-- " APPLICATION " %s", deeds[i][0]), 1);
        assert_string_equal(finding_text(0, "id"), id);
        assert_string_equal(finding_text(0, "api"), deeds[i][1]);
        assert_contains(finding_file(0, "backtrace"), "application+");
        assert_null(strstr(finding_file(0, "backtrace"), "recorder"));
    }
}

TEST(a_fault_names_the_memory_of_the_process_that_had_it) {
    assert_int_equal(command_run(SOAK UNMAP_ON_FREE " -- %s use-freed", APPLICATION), 1);
    const json_t *owner = json_object_get(finding_at(0), "owner");
    assert_string_equal(json_get_text(owner, "class"), "freed");
    assert_contains(json_get_text(owner, "text"), "1 MiB from hipMalloc at");
    assert_string_equal(json_get_text(owner, "ended_by"), "free");
    assert_contains(finding_file(0, "program"), "Process 0 is the one that failed.");
    assert_contains(strstr(finding_file(0, "program"), "\nprocess 1\n"), "malloc size=2MiB");
}

TEST(a_findings_program_has_the_commands_neighbours) {
    char id[16];
    assert_int_equal(command_run(SOAK
                                 "--neighbours 2 --ops stream_create,stream_sync,stream_destroy --seed 1 -- %s crash",
                                 APPLICATION),
                     1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_contains(finding_file(0, "program"), " is the one that failed.");
    assert_contains(finding_file(0, "program"), "# A neighbour, started");
    assert_int_equal(command_run_again("replay --out beside run %s", id), 1);
    assert_contains(text_string(&result.out), "came back as");
}

TEST(a_silent_command_that_keeps_working_has_not_hung) {
    assert_int_equal(command_run(SOAK "--hang-after 3s -- %s silent 5", APPLICATION), 0);
}

/* Its other thread goes on making calls. */
TEST(a_command_that_is_stuck_in_a_call_is_reported_with_that_call) {
    assert_int_equal(command_run(SOAK "--hang-after 3s -- %s stuck", APPLICATION), 1);
    assert_string_equal(finding_text(0, "signature"), "no-return at application");
    assert_string_equal(finding_text(0, "op"), "stream_sync");
    assert_contains(finding_text(0, "detail"), "hipStreamSynchronize had not returned after");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_after_300_calls_becomes_a_few_lines_of_c_that_crash_in_the_same_place),
        cmocka_unit_test(a_finding_has_the_same_id_with_and_without_recording),
        cmocka_unit_test(a_fault_names_the_memory_of_the_process_that_had_it),
        cmocka_unit_test(a_findings_program_has_the_commands_neighbours),
        cmocka_unit_test(a_silent_command_that_keeps_working_has_not_hung),
        cmocka_unit_test(a_command_that_is_stuck_in_a_call_is_reported_with_that_call),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
