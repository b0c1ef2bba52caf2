/* The command's files, built against the vendors' headers and run on HIP 6.3.3 over softgpu. */
#include "lib/base/file.h"
#include "softgpu/settings.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <sys/wait.h>

#define SAMPLES TEST_SOURCE_DIR "/tests/emit"
#define STRICTLY TEST_COMPILER " -Wall -Wextra -Werror "

static struct text output;

static int shell(const char *line) {
    struct error error;
    char whole[3 * PATH_MAX];
    TEXT_SET(whole, "ulimit -c 0; %s >output 2>&1", line);
    int status = system(whole);
    text_clear(&output);
    assert_true(file_read("output", SIZE_MAX, &output, &error));
    print_message("%.1500s", text_string(&output));
    return WEXITSTATUS(status);
}

/* With softgpu first among its libraries, the program needs no LD_PRELOAD. */
static void build(const char *words, const char *word) {
    char line[300];
    TEXT_SET(line, "emit-c %s -o repro.c", words);
    assert_int_equal(command_run_again(line, word), 0);
    assert_int_equal(shell(STRICTLY "-D__HIP_PLATFORM_AMD__ -I'" TEST_HIP_HEADERS
                                    "' repro.c -o repro -Wl,--no-as-needed "
                                    "'" TEST_HELPERS_DIR "/" SOFTGPU_LIBRARY "' -Wl,-rpath,'" TEST_HELPERS_DIR "' "
                                    "-L\"$ROCM_PATH\" -Wl,-rpath,\"$ROCM_PATH\" -lamdhip64 -lhiprtc -lrt -pthread"),
                     0);
}

static void compile_for_cuda(const char *file) {
    assert_int_equal(command_run("emit-c --backend cuda %s -o cuda.c", file), 0);
    assert_int_equal(shell(STRICTLY "-I'" TEST_CUDA_HEADERS "' -S cuda.c -o /dev/null"), 0);
}

TEST(the_samples_build_and_pass) {
    build("%s", SAMPLES "/one-device.prog");
    assert_int_equal(result.err.length, 0);
    assert_int_equal(shell("./repro"), 0);
    assert_string_equal(output.bytes, "0 failed, 1 passed, 0 not tested\n");
    compile_for_cuda(SAMPLES "/one-device.prog");
    compile_for_cuda(SAMPLES "/two-devices.prog");
}

TEST(another_machine_is_not_tested_and_wrong_data_fails) {
    build("%s", SAMPLES "/two-devices.prog");
    assert_int_equal(shell("HIPSHAKE_SOFT=gpus=2 ./repro"), 0);
    assert_int_equal(shell("./repro"), 3);
    assert_contains(output.bytes, "this needs at least 2");
    assert_int_equal(shell("HIPSHAKE_SOFT=gpus=2 HIPSHAKE_SOFT_INJECT=corrupt,at=copy ./repro"), 1);
    assert_contains(output.bytes, "the check found wrong data");
}

TEST(a_wrong_status_names_its_rule_and_runs_are_counted) {
    build("%s", CORPUS "/conform/unmap/short.prog");
    assert_int_equal(shell("./repro 2"), 1);
    assert_contains(output.bytes,
                    "must fail with a range that ends inside a mapping (unmap.partial, according to HIP's");
    assert_contains(output.bytes, "2 failed, 0 passed");
    assert_int_equal(shell("./repro many"), 2);
}

static void build_first_finding(void) {
    char id[32];
    TEXT_SET(id, "%s", finding_text(0, "id"));
    build("run %s", id);
}

/* The second program's other process must be let out of the barrier. */
TEST(a_hang_fails_after_the_findings_own_patience) {
    static const char *const programs[] = {"int = malloc size=1MiB", "malloc size=1MiB;barrier b;process 1;barrier b"};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(command_replay("--inject hang,at=alloc --hang-after 1s", programs[i]), 1);
        build_first_finding();
        assert_contains(result.err.bytes, "Note: The failure was injected");
        assert_int_equal(shell("grep -q 'define HANG_SECONDS 1$' repro.c"), 0);
        assert_int_equal(shell("HIPSHAKE_SOFT_INJECT=hang,at=alloc ./repro"), 1);
        assert_contains(output.bytes, i ? "no return in 1 seconds" : "it hangs");
    }
}

TEST(a_crash_fails_and_a_shortage_does_not) {
    write_file("a.prog", "hipshake 1\nerrno = malloc size=2GiB\nretain addr=errno\n");
    build("a.prog", NULL);
    assert_int_equal(shell("./repro"), 1);
    assert_int_equal(shell("HIPSHAKE_SOFT=vram=1GiB ./repro"), 3);
    assert_contains(output.bytes, "hipErrorOutOfMemory");
}

/* The first unmap works, so the probes after it must pass. */
TEST(an_unmap_that_did_nothing_shows_through_the_api) {
    assert_int_equal(command_replay("", "p = reserve size=2gran;h = create size=1gran;map addr=p size=1gran handle=h;"
                                        "unmap addr=p size=1gran;map addr=p size=1gran handle=h;k = create size=1gran;"
                                        "map addr=p+1gran size=1gran handle=k;unmap addr=p size=2gran"),
                     1);
    build_first_finding();
    assert_int_equal(shell("./repro"), 1);
    char line[100];
    TEXT_SET(line, "sed -n %ldp repro.c",
             strtol(strstr(output.bytes, "FAILED: line ") + strlen("FAILED: line "), NULL, 10) - 2);
    assert_int_equal(shell(line), 0);
    assert_contains(output.bytes, "hipMemUnmap(p, 2 * GRAN)");
}

TEST(bad_input_is_refused_and_loses_nothing) {
    write_file("a.prog", "hipshake 1\nfree addr=p\n");
    write_file("old.c", "old");
    assert_int_equal(command_run("emit-c a.prog -o old.c", NULL), 2);
    assert_contains(result.err.bytes, "a.prog:2:");
    write_file("a.prog", "hipshake 1\ndevice_sync\n");
    assert_int_equal(command_run("emit-c a.prog -o ./a.prog", NULL), 2);
    assert_int_equal(command_run("emit-c a.prog -o missing/a.c", NULL), 2);
    assert_int_equal(command_run("emit-c", NULL), 2);
    assert_int_equal(shell("cat old.c a.prog"), 0);
    assert_string_equal(output.bytes, "oldhipshake 1\ndevice_sync\n");
    assert_int_equal(command_run("emit-c a.prog", NULL), 0);
    assert_contains(result.out.bytes, "hipDeviceSynchronize()");
}

TEST(the_output_goes_through_a_link_and_never_replaces_a_program) {
    write_file("a.prog", "hipshake 1\ndevice_sync\n");
    write_file("b.prog", "# mine\nhipshake 1\ndevice_count\n");
    assert_int_equal(
        shell("ln -s real.c link.c && ln -s b.prog b.c && cp '" TEST_SOURCE_DIR "/tests/bundle/format-1.tar.gz' kept"),
        0);
    assert_int_equal(command_run("emit-c a.prog -o link.c", NULL), 0);
    assert_int_equal(command_run("emit-c a.prog -o b.prog", NULL), 2);
    assert_int_equal(command_run("emit-c a.prog -o b.c", NULL), 2);
    assert_int_equal(command_run("emit-c a.prog -o kept", NULL), 2);
    assert_int_equal(shell("test -L link.c && grep -q hipDeviceSynchronize real.c && grep -q mine b.prog"), 0);
}

TEST(a_minimised_program_brings_its_finding) {
    write_file("a.prog", "hipshake 1\n# 5bed277afb42 wrong-status: freed-early in retain (retain.adds-ref)\n"
                         "# On HIP 6.3.42134, with:\n# --backend soft --hang-after 10s\nh = create size=1gran\n");
    assert_int_equal(command_run("emit-c a.prog", NULL), 0);
    assert_contains(result.err.bytes, "maps each handle once more");
    assert_contains(result.out.bytes, "define HANG_SECONDS 10\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_samples_build_and_pass),
        cmocka_unit_test(another_machine_is_not_tested_and_wrong_data_fails),
        cmocka_unit_test(a_wrong_status_names_its_rule_and_runs_are_counted),
        cmocka_unit_test(a_hang_fails_after_the_findings_own_patience),
        cmocka_unit_test(a_crash_fails_and_a_shortage_does_not),
        cmocka_unit_test(an_unmap_that_did_nothing_shows_through_the_api),
        cmocka_unit_test(bad_input_is_refused_and_loses_nothing),
        cmocka_unit_test(the_output_goes_through_a_link_and_never_replaces_a_program),
        cmocka_unit_test(a_minimised_program_brings_its_finding),
    };
    int failures = cmocka_run_group_tests(tests, command_set_up, command_tear_down);
    text_free(&output);
    return failures;
}
