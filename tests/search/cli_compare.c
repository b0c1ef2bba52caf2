/* `hipshake compare` on real processes. Every injection here strikes always or never. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#define COMPARE "compare --backend soft --seed 1 --out run --json "

static json_t *printed;

static const json_t *arm(size_t index) {
    json_decref(printed);
    printed = json_loads(text_string(&result.out), 0, NULL);
    assert_int_equal(json_get_count(printed, "format"), 1);
    return json_array_get(json_object_get(printed, "arms"), index);
}

static uint64_t count_of(size_t index, const char *object, const char *key) {
    return json_get_count(json_object_get(arm(index), object), key);
}

static void write_programs(void) {
    write_file("stream.prog", "hipshake 1\ns = stream_create\n");
    write_file("crash.prog", "hipshake 1\np = reserve size=1gran\nunmap addr=p size=1gran\n");
}

TEST(an_injection_is_worse_than_none_on_generated_programs) {
    assert_int_equal(
        command_run(COMPARE "--profile startup --workers 1 --vary inject=none,fault,at=queue-create", NULL), 1);
    assert_string_equal(json_get_text(arm(0), "verdict"), "baseline");
    assert_string_equal(json_get_text(arm(1), "verdict"), "worse");
    assert_string_equal(json_get_text(arm(1), "value"), "fault,at=queue-create");
    assert_int_equal(count_of(0, "rate", "hits"), 0);
    assert_true(file_exists("run/compare.json"));
    assert_int_equal(command_run_again("report run/arm-2", NULL), 0);
    assert_contains(result.out.bytes, "softgpu:queue-create");
    assert_int_equal(command_run_again(COMPARE "--vary workers=1,2", NULL), 2);
    assert_contains(result.err.bytes, "already holds");
}

TEST(more_workers_are_not_worse_for_having_more_chances) {
    write_programs();
    assert_int_equal(command_run(COMPARE "crash.prog --vary workers=1,3 --runs 3", NULL), 0);
    assert_string_equal(json_get_text(arm(1), "verdict"), "inconclusive");
    assert_int_equal(count_of(0, "per_start", "starts"), 3);
    assert_int_equal(count_of(1, "per_start", "starts"), 9);
    assert_int_equal(count_of(1, "per_start", "hits"), 9);
    assert_int_equal(count_of(1, "rate", "trials"), 3);
}

/* Process 2 crashes too, but only after the fault in process 4, which needs it alive. */
TEST(of_a_larger_program_only_the_processes_of_every_arm_count) {
    write_file("pair.prog", "hipshake 1\nprocess 4\nbarrier up\ns = stream_create\nbarrier down\n"
                            "process 2\nbarrier up\nbarrier down\nd = malloc size=64\nretain addr=d\n");
    assert_int_equal(
        command_run(COMPARE "pair.prog --vary workers=2,1 --inject fault,at=queue-create,min-procs=2", NULL), 0);
    assert_string_equal(json_get_text(arm(1), "verdict"), "better");
    assert_int_equal(count_of(0, "per_start", "workers_counted"), 1);
    assert_int_equal(count_of(0, "per_start", "hits"), count_of(0, "rate", "trials"));
    assert_int_equal(json_array_size(json_object_get(arm(0), "ids")), 2);
    assert_int_equal(command_run(COMPARE "pair.prog --vary workers=1,3", NULL), 2);
    assert_contains(result.err.bytes, "has 2 processes");
}

TEST(a_variable_reaches_the_users_command) {
    write_file("job.sh", "[ \"$MODE\" = safe ] || kill -SEGV $$\n");
    assert_int_equal(command_run(COMPARE "--workers 2 --vary env:MODE=fast,safe,fast --runs 12 -- sh job.sh", NULL), 0);
    assert_string_equal(json_get_text(arm(1), "verdict"), "better");
    assert_string_equal(json_get_text(arm(2), "verdict"), "inconclusive");
    assert_true(count_of(1, "rate", "trials") < count_of(2, "rate", "trials"));
}

TEST(neighbours_of_a_command_do_not_count) {
    assert_int_equal(command_run(COMPARE "--workers 1 --neighbours 2 --profile startup --runs 1 --vary "
                                         "inject=none,fault,at=queue-create -- sleep 0.3",
                                 NULL),
                     0);
    assert_int_equal(count_of(1, "rate", "trials"), 1);
    assert_int_equal(count_of(1, "rate", "hits"), 0);
}

TEST(a_bisection_gets_gits_statuses) {
    write_programs();
    assert_int_equal(command_run(COMPARE "stream.prog --bisect 100%", NULL), 0);
    assert_string_equal(json_get_text(arm(0), "verdict"), "good");
    assert_int_equal(command_run_again(COMPARE "crash.prog --bisect 100%", NULL), 1);
    assert_true(file_exists("run/step-2/compare.json"));
    assert_int_equal(command_run(COMPARE "stream.prog --bisect 1% --runs 2", NULL), 125);
    assert_int_equal(command_run(COMPARE "stream.prog --bisect 1% --runtime missing.so", NULL), 125);
    assert_int_equal(command_run(COMPARE "--bisect 1 --workers 1 -- sh -c %s", "exit 125"), 125);
}

/* git takes any status from 1 to 127 but 125 for a bad build, and stops on a higher one. */
TEST(bad_input_stops_a_bisection_and_marks_no_build_as_bad) {
    static const char *const cases[][2] = {
        {"missing.prog --bisect 1%", "missing.prog"},
        {"broken.prog --bisect=1%", "broken.prog:2"},
        {"stream.prog --bisect often", "--bisect: "},
        {"stream.prog --bisect", "needs a value"},
        {"--colour red stream.prog --bisect 1%", "doesn't take '--colour'"},
        {"--vary workers=1,2 --bisect 1%", "give either --vary"},
        {"crash.prog --class valid --bisect 1%", "crash.prog:3"},
        {"--bisect 1% -- ./missing", "cannot run ./missing"},
    };
    write_programs();
    write_file("broken.prog", "hipshake 1\nno_such_call\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char words[160];
        TEXT_SET(words, COMPARE "%s", cases[i][0]);
        assert_int_equal(command_run(words, NULL), 128);
        assert_contains(result.err.bytes, cases[i][1]);
    }
    assert_int_equal(command_run(COMPARE "--vary workers=1 -- git --bisect", NULL), 2);
}

TEST(a_build_that_lacks_a_feature_is_not_called_good) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    write_programs();
    assert_int_equal(
        command_run(COMPARE "crash.prog --bisect 100% --runtime %s", release_library(&releases[RELEASE_6_0])), 125);
    assert_contains(result.err.bytes, "lacks");
}

TEST(a_crash_counts_in_a_build_where_its_site_has_moved) {
    char id[32];
    assert_int_equal(command_replay("", "p = reserve size=1gran;unmap addr=p size=1gran"), 1);
    TEXT_SET(id, "\"id\": \"%s", finding_text(0, "id"));
    command_edit_summary("run", id, "\"id\": \"0123456789ab");
    assert_int_equal(command_run_again("compare run 0123456789ab --bisect 1 --out steps", NULL), 1);
    assert_int_equal(command_run(COMPARE "a.prog --bisect 1 --finding 0123456789ab", NULL), 125);
}

TEST(bad_usage_leaves_nothing_behind) {
    static const char *const cases[][2] = {
        {"", "give either --vary"},
        {"--vary colour=red,green", "is not KEY=A,B"},
        {"--vary env:NAME", "is not KEY=A,B"},
        {"--vary env:=1,2", "needs a variable's name"},
        {"--vary workers=8", "two or more"},
        {"--vary workers=1,0", "--vary workers: "},
        {"--vary soft=gpus=1,gpus=many", "--vary soft: "},
        {"--vary inject=none,flood", "--vary inject: "},
        {"--vary jitter=0,1ms crash.prog -- true", "not both"},
        {"--vary jitter=0,1ms crash.prog --profile vmm", "generated programs"},
    };
    write_programs();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char words[160];
        TEXT_SET(words, COMPARE "%s", cases[i][0]);
        assert_int_equal(command_run(words, NULL), 2);
        assert_contains(result.err.bytes, cases[i][1]);
        assert_false(file_exists("run"));
    }
    assert_int_equal(command_run(COMPARE "--vary runtime=missing.so,other.so", NULL), 3);
    assert_false(file_exists("run"));
}

TEST(a_run_that_another_finding_ends_early_has_not_passed) {
    write_programs();
    assert_int_equal(
        command_run(COMPARE "stream.prog --bisect 1 --finding 0123456789ab --inject fault,at=queue-create", NULL), 125);
    assert_contains(result.err.bytes, "ended early by another finding");
    assert_int_equal(count_of(0, "rate", "trials"), 0);
    /* This finding comes in the clean-up. */
    write_file(
        "late.prog",
        "hipshake 1\np = reserve size=1gran\nh = create size=1gran\nmap addr=p size=1gran handle=h\nretain addr=p\n");
    assert_int_equal(command_run(COMPARE "late.prog --bisect 1 --finding 0123456789ab", NULL), 0);
    assert_int_equal(json_array_size(json_object_get(arm(0), "ids")), 1);
}

TEST(a_pass_with_calls_skipped_over_a_limit_rules_nothing_out) {
    write_file("big.prog", "hipshake 1\nd = malloc size=64MiB\ns = stream_create\n");
    assert_int_equal(command_run(COMPARE "big.prog --vram 4MiB --bisect 1", NULL), 125);
    assert_contains(result.out.bytes, "--vram");
    assert_int_equal(command_run(COMPARE "big.prog --vram 4MiB --vary inject=fault,at=queue-create,none", NULL), 0);
    assert_string_equal(json_get_text(arm(1), "verdict"), "better");
}

static int tear_down(void **state) {
    json_decref(printed);
    return command_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_injection_is_worse_than_none_on_generated_programs),
        cmocka_unit_test(more_workers_are_not_worse_for_having_more_chances),
        cmocka_unit_test(of_a_larger_program_only_the_processes_of_every_arm_count),
        cmocka_unit_test(a_variable_reaches_the_users_command),
        cmocka_unit_test(neighbours_of_a_command_do_not_count),
        cmocka_unit_test(a_bisection_gets_gits_statuses),
        cmocka_unit_test(bad_input_stops_a_bisection_and_marks_no_build_as_bad),
        cmocka_unit_test(a_build_that_lacks_a_feature_is_not_called_good),
        cmocka_unit_test(a_crash_counts_in_a_build_where_its_site_has_moved),
        cmocka_unit_test(bad_usage_leaves_nothing_behind),
        cmocka_unit_test(a_run_that_another_finding_ends_early_has_not_passed),
        cmocka_unit_test(a_pass_with_calls_skipped_over_a_limit_rules_nothing_out),
    };
    return cmocka_run_group_tests(tests, command_set_up, tear_down);
}
