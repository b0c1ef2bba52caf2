#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

TEST(a_bad_option_gets_status_2_and_its_cause) {
    static const char *const cases[][2] = {
        {"sook", "unknown command 'sook'"},
        {"soak --workers 0", "--workers: '0' is not a whole number from 1 to 256"},
        {"soak --workers", "--workers needs a value"},
        {"soak --work 3", "did you mean --workers"},
        {"soak --jobs 3", "soak doesn't take '--jobs'"},
        {"soak extra", "soak doesn't take 'extra'"},
        {"soak --time soon", "--time: 'soon' is not a duration"},
        {"soak --profile fast", "mixed, startup, vmm, streams, alloc"},
        {"soak --time 0", "--time: '0' is not above zero"},
        {"soak --disk 1KiB", "--disk: '1KiB' is less than the minimum of "},
        {"replay --jitter 2h a.prog", "--jitter: '2h' is more than the maximum of 1h"},
        {"soak --start hot", "--start: 'hot' is not one of cold, warm and mixed"},
        {"fuzz --engine minimize", "--engine: 'minimize' is not one of libfuzzer, afl and blind"},
        {"soak --workers 2 --workers 3", "--workers is given twice"},
        {"soak --out=", "--out: the path is empty"},
        {"soak --vram 120%", "--vram: '120%'"},
        {"soak --soft gpus=9", "--soft: "},
        {"soak --inject fault,at=lunch", "--inject: "},
        {"soak --backend cuda --inject fault,at=copy", "only with --backend soft"},
        {"soak --backend hip --class undefined", "--allow-undefined"},
        {"soak --known none.txt", "cannot read none.txt"},
        {"soak --backend soft -- ./none", "cannot run ./none: No such file"},
        {"soak --backend soft -- no-such-program", "no program 'no-such-program' in PATH"},
        {"soak --backend soft --wrap no-such-tool", "--wrap: there is no program"},
        {"soak --", "no command after '--'"},
        {"soak --neighbours 2", "--neighbours is for a command"},
        {"soak --workers 200 --neighbours 57 -- true", "more than 256"},
        {"soak --env A", "not NAME=VALUE"},
        {"replay", "needs a program"},
        {"replay --backend soft --out run none.prog", "cannot read none.prog"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_run(cases[i][0], NULL), 2);
        assert_contains(text_string(&result.err), cases[i][1]);
        assert_int_equal(result.out.length, 0);
    }
    assert_false(file_exists("run") || file_exists("hipshake-runs"));
}

TEST(a_bad_program_is_refused_before_anything_runs) {
    assert_int_equal(command_replay("", "device_sync;malloc size=\x1b[2J"), 2);
    assert_contains(text_string(&result.err), "a.prog:3: size: expected a size, and found '?[2J'");
    assert_false(file_exists("run"));
}

TEST(a_missing_runtime_or_device_gets_status_3_and_leaves_no_run) {
    assert_int_equal(command_run("soak --backend soft --runtime none.so --out run", NULL), 3);
    assert_contains(text_string(&result.err), "--runtime takes");
    write_file("libamdhip64.so.6", "not a library");
    assert_int_equal(command_run("soak --backend soft --runtime . --out run", NULL), 3);
    assert_contains(text_string(&result.err), "libamdhip64.so.6");
    assert_false(file_exists("run"));
}

/* With a GPU there would be something to soak, so the visibility variables hide any. */
TEST(without_a_gpu_a_soak_fails_and_does_not_fall_back) {
    setenv("ROCR_VISIBLE_DEVICES", "-1", 1);
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    int by_default = command_run("soak --runs 1 --out run", NULL);
    int by_name = command_run("soak --backend hip --runs 1 --out run", NULL);
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_int_equal(by_default, 3);
    assert_int_equal(by_name, 3);
    assert_contains(text_string(&result.err), "--backend soft");
}

TEST(a_folder_that_holds_a_run_is_never_overwritten) {
    assert_int_equal(command_replay("", "device_count"), 0);
    assert_int_equal(command_run_again("soak --backend soft --runs 1 --out run", NULL), 2);
    assert_contains(text_string(&result.err), "already holds a run");
    assert_int_equal(summary_count("calls", NULL), 1);
}

TEST(generate_needs_no_runtime_and_its_programs_replay) {
    assert_int_equal(command_run("generate --seed 5 --profile alloc --calls 60", NULL), 0);
    char *first = memory_copy_string(text_string(&result.out));
    command_run("generate --seed 5 --profile alloc --calls 60", NULL);
    assert_string_equal(first, text_string(&result.out));
    write_file("a.prog", first);
    free(first);
    assert_int_equal(command_run("replay --backend soft --out run a.prog --known %s", CORPUS "/known/hip-6.3.3.txt"),
                     0);
    assert_true(summary_count("calls", NULL) >= 60);
}

TEST(doctor_tries_the_backend_and_says_what_it_found) {
    assert_int_equal(command_run("doctor --backend soft --soft gpus=8", NULL), 0);
    assert_contains(text_string(&result.out), "HIP 6.3.");
    assert_contains(text_string(&result.out), "8 x softgpu");
    assert_int_equal(command_run("doctor --backend soft --runtime none.so", NULL), 3);
    assert_contains(text_string(&result.out), "cannot find the runtime");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_option_gets_status_2_and_its_cause),
        cmocka_unit_test(a_bad_program_is_refused_before_anything_runs),
        cmocka_unit_test(a_missing_runtime_or_device_gets_status_3_and_leaves_no_run),
        cmocka_unit_test(without_a_gpu_a_soak_fails_and_does_not_fall_back),
        cmocka_unit_test(a_folder_that_holds_a_run_is_never_overwritten),
        cmocka_unit_test(generate_needs_no_runtime_and_its_programs_replay),
        cmocka_unit_test(doctor_tries_the_backend_and_says_what_it_found),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
