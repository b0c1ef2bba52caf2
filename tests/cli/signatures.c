/* A quick form of tests/bench/signatures, on the crashes that don't depend on timing. */
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <glob.h>
#include <limits.h>

#define REPLAY "replay --backend soft --soft gpus=2,peer=0 --out run "

/* The address of the instruction that crashed, from the backtrace of the one finding. */
static void read_crash_address(char address[32]) {
    const char *frame = strstr(finding_file(0, "backtrace"), " libamdhip64");
    assert_non_null(frame);
    text_format(address, 32, "%.18s", frame - 18);
}

TEST(one_crash_in_a_hundred_runs_under_aslr_is_one_finding) {
    const char *program = CORPUS "/crashes/direct/unmap-without-mapping/twice.prog";
    char first[32];
    char second[32];
    char id[32];
    assert_int_equal(command_run(REPLAY "%s", program), 1);
    read_crash_address(first);
    TEXT_SET(id, "%s", finding_text(0, "id"));

    assert_int_equal(command_run(REPLAY "--runs 100 %s", program), 1);
    assert_int_equal(finding_count(), 1);
    assert_int_equal(json_integer_value(json_object_get(finding_at(0), "count")), 100);
    assert_string_equal(finding_text(0, "id"), id);
    read_crash_address(second);
    if (strcmp(first, second) == 0)
        fail_msg("HIP crashed at %s both times, so this proves nothing: run it where ASLR is on", first);
}

/* Their symptoms depend on what the allocator does with freed memory, and ASan's leaves it alone. */
static bool reads_freed_memory(const char *program) {
    return strstr(program, "/sync-destroyed-event/") || strstr(program, "/release-twice-while-mapped/");
}

TEST(crashes_with_different_causes_never_share_an_id) {
    glob_t programs;
    json_t *cause_by_id = json_object();
    assert_int_equal(glob(CORPUS "/crashes/{direct,delayed}/*/*.prog", GLOB_BRACE, NULL, &programs), 0);
    for (char **program = programs.gl_pathv; *program; program++) {
        if (reads_freed_memory(*program))
            continue;
        char cause[PATH_MAX];
        TEXT_SET(cause, "%.*s", (int)(strrchr(*program, '/') - *program), *program);
        /* A reservation of ROCr 6.3 is host memory, which the CPU can touch. */
        char words[PATH_MAX];
        TEXT_SET(words, REPLAY "--runtime %s %%s",
                 release_library(&releases[strstr(cause, "bare-reservation") ? RELEASE_6_4 : RELEASE_6_3]));
        assert_int_equal(command_run(words, *program), 1);
        assert_string_equal(finding_text(0, "kind"), "crash");
        const json_t *earlier = json_object_get(cause_by_id, finding_text(0, "id"));
        if (earlier)
            assert_string_equal(json_string_value(earlier), cause);
        json_object_set_new(cause_by_id, finding_text(0, "id"), json_string(cause));
    }
    json_decref(cause_by_id);
    globfree(&programs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_crash_in_a_hundred_runs_under_aslr_is_one_finding),
        cmocka_unit_test(crashes_with_different_causes_never_share_an_id),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
