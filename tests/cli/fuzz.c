#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "softgpu/settings.h"
#include "supervisor/fuzz/fuzz_hit.h"
#include "supervisor/fuzz/suspects.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBFUZZER TEST_HELPERS_DIR "/hipshake-fuzz-libfuzzer"
#define MAPPED "p = reserve size=2gran;h = create size=2gran;map addr=p size=2gran handle=h;"

static size_t count_matches(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Interrupts the campaign once `count` files match the pattern, however long that takes. */
static int end_at(pid_t pid, const char *pattern, size_t count) {
    siginfo_t ended = {0};
    while (count_matches(pattern) < count && waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ended.si_pid)
        clock_sleep(50 * MILLISECOND);
    kill(pid, SIGINT);
    return command_wait(pid);
}

static int fuzz_until(const char *options, const char *pattern, size_t count) {
    char words[200];
    TEXT_SET(words, "fuzz --backend soft --seed 1 --time 200s --out run %s", options);
    return end_at(command_start(words, NULL), pattern, count);
}

static const json_t *figures(void) {
    return json_object_get(result.summary, "fuzz");
}

static void assert_findings_replay(void) {
    json_t *summary = json_incref(result.summary);
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        char words[400];
        if (strstr(json_get_text(finding, "signature"), "during fuzzing"))
            continue; /* it is reported as one that did not come back */
        file_remove_tree("again");
        TEXT_SET(words, "replay %s --json --out again run/%s", json_get_text(summary, "replay_flags"),
                 json_get_text(finding, "program"));
        assert_int_equal(command_run_again(words, NULL), 1);
        assert_contains(text_string(&result.out), json_get_text(finding, "id"));
        assert_null(json_object_get(finding, "rate"));
    }
    json_decref(summary);
}

static void try_engine(const char *options) {
    assert_int_equal(fuzz_until(options, "run/findings/*/program.prog", 5), 1);
    assert_true(finding_count() >= 5);
    assert_true(json_get_count(figures(), "blocks") > 50 && json_get_count(figures(), "corpus_size") > 0);
    assert_true(json_array_size(json_object_get(figures(), "steered_around")) >= 3);
    assert_true(json_get_count(figures(), "rocr_blocks") > 50);
    assert_contains(text_string(&result.out), "breakpoints in HIP's blocks, and breakpoints in ROCr's blocks");
    char words[100];
    TEXT_SET(words, "coverage --floor blocks=%u,functions=10,rules=10 run",
             (unsigned)json_get_count(figures(), "blocks"));
    assert_int_equal(command_run_again(words, NULL), 0);
    assert_findings_replay();
}

TEST(libfuzzer_continues_after_findings_and_each_replays) {
    try_engine("--engine libfuzzer");
}

TEST(afl_continues_after_findings_and_each_replays) {
    if (IS_SANITIZED)
        skip();
    try_engine("--engine afl");
}

static void write_program(const char *path, const char *lines) {
    char text[400];
    TEXT_SET(text, "hipshake 1;%s;", lines);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = '\n';
    write_file(path, text);
}

static int run_with_path(const char *path, const char *words) {
    char *usual = memory_copy_string(getenv("PATH"));
    setenv("PATH", path, 1);
    int status = command_run(words, NULL);
    setenv("PATH", usual, 1);
    free(usual);
    return status;
}

static void make_corpus(void) {
    struct error error;
    file_remove_tree("given");
    assert_true(file_make_folder("given", &error));
    write_program("given/a", MAPPED "unmap addr=p size=2gran");
    write_program("given/b", MAPPED "unmap addr=p size=2gran # the same");
    write_program("given/c", MAPPED "unmap addr=p size=1gran");
    write_file("given/d", "no program");
}

/* Some of ROCr's blocks depend on timing, so with breakpoints a second copy of a program may add one. */
TEST(minimizing_keeps_programs_that_add_coverage_and_leaves_the_given_corpus_alone) {
    make_corpus();
    assert_int_equal(command_run("fuzz --backend soft --minimize --corpus given --out run", NULL), 1);
    assert_true(file_exists("run/corpus/a"));
    assert_in_range(count_matches("run/corpus/*"), 1, 2);
    assert_int_equal(command_run("fuzz --backend soft --minimize --no-breakpoints --corpus given --out run", NULL), 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "rule"), "unmap.partial");
    assert_int_equal(count_matches("run/corpus/*"), 1);
    assert_true(file_exists("run/corpus/a"));
    assert_int_equal(count_matches("given/*"), 4);
}

TEST(a_known_list_steers_the_fuzzer_from_the_start) {
    make_corpus();
    assert_int_equal(command_run("fuzz --backend soft --minimize --corpus given --out run --known %s",
                                 CORPUS "/known/hip-6.3.3.txt"),
                     0);
    assert_int_equal(json_get_count(figures(), "hits"), 0);
    assert_int_equal(json_get_count(figures(), "programs"), 3);
}

TEST(an_entry_does_not_hide_another_failure_of_its_rule) {
    make_corpus();
    write_file("known.txt", "kind=crash reason=SIGBUS rule=unmap.partial op=unmap\n");
    assert_int_equal(command_run("fuzz --backend soft --minimize --corpus given --out run --known known.txt", NULL), 1);
    assert_string_equal(finding_text(0, "rule"), "unmap.partial");
    assert_contains(text_string(&result.out), "past their findings: unmap.partial");
}

TEST(the_shipped_corpus_runs_and_has_no_finding_that_is_not_known) {
    static const char *const targets[] = {"vmm", "mixed"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        char words[PATH_MAX];
        TEXT_SET(words, "fuzz --backend soft --minimize --out run --target %s --corpus " CORPUS "/fuzz/%s --known %%s",
                 targets[i], targets[i]);
        assert_int_equal(command_run(words, CORPUS "/known/hip-6.3.3.txt"), 0);
        assert_true(json_get_count(figures(), "corpus_size") > 50);
    }
}

TEST(a_slow_input_is_given_up_on_and_a_users_corpus_folder_is_not_taken_over) {
    make_corpus();
    write_program("given/e", "delay 1h");
    command_run("fuzz --backend soft --minimize --hang-after 500ms --corpus given --out run", NULL);
    assert_int_equal(json_get_count(figures(), "given_up"), 1);
    assert_true(file_exists("run/corpus/a"));
    struct error error;
    assert_true(file_make_folder("mine/corpus", &error));
    write_file("mine/corpus/notes", "mine");
    assert_int_equal(command_run("fuzz --backend soft --time 1s --out mine", NULL), 2);
    assert_true(file_exists("mine/corpus/notes"));
}

/* The script stands in for an afl-fuzz whose target softgpu has ended, and which goes on regardless. */
TEST(an_engine_that_softgpu_ends_gives_status_3_and_the_message) {
    static const char *const lines[] = {SOFTGPU_UNSUPPORTED_LINE "a packet", SOFTGPU_ERROR_LINE "no memory"};
    char script[200];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        TEXT_SET(script, "#!/bin/sh\necho '%s' >&2\nexec /bin/sleep 100\n", lines[i]);
        write_file("afl-fuzz", script);
        assert_int_equal(chmod("afl-fuzz", 0755), 0);
        assert_int_equal(run_with_path(".", "fuzz --backend soft --engine afl --time 100s --out run"), 3);
        assert_contains(json_get_text(result.summary, "could_not_test"), lines[i]);
    }
}

TEST(an_engine_that_keeps_dying_gives_status_3) {
    write_file("afl-fuzz", "#!/bin/sh\nkill -KILL $$\n");
    assert_int_equal(chmod("afl-fuzz", 0755), 0);
    assert_int_equal(run_with_path(".", "fuzz --backend soft --engine afl --time 100s --out run"), 3);
    assert_contains(json_get_text(result.summary, "could_not_test"), "keeps dying");
}

/* Only a process that has run many programs gets to that allocation, so no fresh one meets the fault. */
TEST(a_fault_that_does_not_come_back_is_a_finding) {
    char options[400];
    char words[PATH_MAX];
    TEXT_SET(options, "%s", getenv("ASAN_OPTIONS") ?: "");
    TEXT_SET(words, SOFTGPU_ASAN_OPTION ":%s", options);
    setenv("ASAN_OPTIONS", words, 1);
    setenv("LD_PRELOAD", TEST_HELPERS_DIR "/" SOFTGPU_LIBRARY, 1);
    setenv(SOFTGPU_INJECT_VARIABLE, "fault,at=alloc,after=1500", 1);
    TEXT_SET(words, "fuzz --backend hip --runtime %%s --seed 1 --known shipped --no-breakpoints --time 200s --out run");
    pid_t pid = command_start(words, release_library(&releases[RELEASE_6_3]));
    unsetenv("LD_PRELOAD");
    unsetenv(SOFTGPU_INJECT_VARIABLE);
    setenv("ASAN_OPTIONS", options, 1);
    assert_int_equal(end_at(pid, "run/unconfirmed/*", 1), 1);
    assert_contains(text_string(&result.out), "injected page-not-present during fuzzing");
    assert_contains(text_string(&result.out), "Memory access fault");
}

/* HIP 7.2 allocates this memory on the wrong device, and the copy then faults. */
TEST(on_7_2_a_gpu_fault_keeps_its_address_and_reason) {
    struct error error;
    file_remove_tree("given");
    assert_true(file_make_folder("given", &error));
    assert_int_equal(symlink(CORPUS "/defects/create-on-current-device.prog", "given/a"), 0);
    assert_int_equal(command_run("fuzz --soft gpus=2 --target mixed --minimize --corpus given --out run --runtime %s",
                                 release_library(&releases[RELEASE_7_2])),
                     1);
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
    assert_contains(finding_text(0, "signature"), "page-not-present");
    assert_contains(finding_text(0, "address"), "0x");
    assert_true(json_get_count(figures(), "rocr_blocks") > 50);
}

/* Each input starts on device 0, with no peer enabled and no object left from the previous input. */
TEST(one_input_leaves_nothing_to_the_next) {
    struct error error;
    file_remove_tree("given");
    assert_true(file_make_folder("given", &error));
    write_program("given/a", "peer_enable peer=1;d = malloc size=64;set_device device=1");
    write_program("given/b", "peer_enable peer=1;d = malloc size=64;set_device device=1 # again");
    assert_int_equal(command_run("fuzz --soft gpus=2 --target mixed --minimize --corpus given --out run", NULL), 0);
    assert_int_equal(json_get_count(figures(), "hits"), 0);
    assert_int_equal(summary_count("calls_by_op", "peer_enable"), 2);
}

TEST(a_hit_keeps_the_calls_that_earlier_inputs_made) {
    static struct fuzz_input inputs[2] = {
        {.text = "hipshake 1\np = malloc size=8\nfree addr=p+1\n", .was_called[2] = true},
        {.text = "hipshake 1\np = malloc size=9\n", .was_called[2] = true}};
    struct text text = {0};
    inputs[0].length = (uint32_t)strlen(inputs[0].text);
    inputs[1].length = (uint32_t)strlen(inputs[1].text);
    assert_true(fuzz_hit_print(inputs, 2, NULL, &text));
    assert_string_equal(text_string(&text), "hipshake 1\np_0 = malloc size=8\nclean_up\np = malloc size=9\n");
    text_free(&text);
}

static int run_libfuzzer(const char *runtime, const char *flag) {
    int status;
    pid_t pid = fork();
    if (pid == 0) {
        setenv("HIPSHAKE_FUZZ_RUNTIME", runtime, 1);
        if (freopen("engine.log", "w", stderr))
            execl(LIBFUZZER, LIBFUZZER, "-seed=1", "-runs=100000", flag, (char *)NULL);
        _exit(127);
    }
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(under_its_own_command_line_libfuzzer_leaves_a_program_that_replays) {
    const char *runtime = release_library(&releases[RELEASE_6_4]); /* the target must enter this root by itself */
    assert_int_equal(run_libfuzzer(runtime, "-exact_artifact_path=crash.prog"), 77);
    assert_int_equal(command_run("replay --soft va-reuse=0 --runs 20 --out run crash.prog --runtime %s", runtime), 1);
}

TEST(poison_shows_a_use_after_free_and_guard_pages_find_its_instruction) {
    static const char *const program = "h = create size=1gran;release handle=h;release handle=h";
    assert_int_equal(command_replay("--backend soft --heap poison", program), 1);
    assert_string_equal(finding_text(0, "signature"), "use-after-free");
    assert_int_equal(command_replay("--backend soft --heap guard", program), 1);
    assert_contains(finding_text(0, "signature"), "use-after-free in release (release.stale) at libamdhip64@");
}

TEST(clean_up_gives_everything_back_and_the_program_goes_on) {
    assert_int_equal(command_replay("--backend soft",
                                    MAPPED "d = malloc size=8;fill addr=d size=8;check addr=d size=8;clean_up;"
                                           "e = malloc size=8;fill addr=e size=8;check addr=e size=8;kill"),
                     0);
    assert_int_equal(summary_count("calls_by_op", "unmap"), 1);
    assert_int_equal(summary_count("calls_by_op", "free"), 1);
    assert_int_equal(summary_count("calls_by_op", "check"), 2);
}

TEST(a_missing_engine_names_its_package_and_bad_options_are_refused) {
    assert_int_equal(run_with_path("/nowhere", "fuzz --backend soft --engine afl --out run"), 3);
    assert_contains(text_string(&result.err), "install the package afl++");
    assert_int_equal(command_run("fuzz --backend soft --target none", NULL), 2);
    assert_int_equal(command_run("fuzz --backend soft --minimize", NULL), 2);
    assert_int_equal(command_run("fuzz --backend soft --minimize --corpus missing --out run", NULL), 2);
    if (release_is_tested(RELEASE_6_0))
        assert_int_equal(
            command_run("fuzz --backend soft --out run --runtime %s", release_library(&releases[RELEASE_6_0])), 3);
    assert_false(file_exists("run"));
}

/* libFuzzer runs the corpus first, so the first process gets no further than that input. */
TEST(the_campaign_goes_on_while_an_input_hangs) {
    struct error error;
    file_remove_tree("given");
    assert_true(file_make_folder("given", &error));
    write_program("given/a", "delay 1h");
    assert_int_equal(fuzz_until("--known shipped --hang-after 150s --corpus given", "given/*", 10), 0);
    assert_true(json_get_count(figures(), "programs") > 0);
    assert_int_equal(json_get_count(figures(), "given_up"), 0);
}

TEST(the_rule_that_failures_share_and_passes_lack_is_blamed) {
    static struct suspects suspects;
    static _Atomic uint32_t passes[RULE_COUNT] = {[RULE_MAP_ALIAS] = 500, [RULE_STREAM_BUSY] = 3, [RULE_POOL_OK] = 2};
    static bool first[RULE_COUNT] = {[RULE_MAP_ALIAS] = true, [RULE_STREAM_BUSY] = true};
    static bool second[RULE_COUNT] = {[RULE_MAP_ALIAS] = true, [RULE_STREAM_BUSY] = true, [RULE_POOL_OK] = true};
    static bool common[RULE_COUNT] = {[RULE_MAP_ALIAS] = true};
    assert_int_equal(suspects_blame(&suspects, first, passes), RULE_STREAM_BUSY);
    assert_int_equal(suspects_blame(&suspects, second, passes), RULE_STREAM_BUSY);
    assert_int_equal(suspects_blame(&suspects, common, passes), RULE_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libfuzzer_continues_after_findings_and_each_replays),
        cmocka_unit_test(afl_continues_after_findings_and_each_replays),
        cmocka_unit_test(minimizing_keeps_programs_that_add_coverage_and_leaves_the_given_corpus_alone),
        cmocka_unit_test(a_known_list_steers_the_fuzzer_from_the_start),
        cmocka_unit_test(an_entry_does_not_hide_another_failure_of_its_rule),
        cmocka_unit_test(the_shipped_corpus_runs_and_has_no_finding_that_is_not_known),
        cmocka_unit_test(a_slow_input_is_given_up_on_and_a_users_corpus_folder_is_not_taken_over),
        cmocka_unit_test(an_engine_that_softgpu_ends_gives_status_3_and_the_message),
        cmocka_unit_test(an_engine_that_keeps_dying_gives_status_3),
        cmocka_unit_test(a_fault_that_does_not_come_back_is_a_finding),
        cmocka_unit_test(on_7_2_a_gpu_fault_keeps_its_address_and_reason),
        cmocka_unit_test(one_input_leaves_nothing_to_the_next),
        cmocka_unit_test(a_hit_keeps_the_calls_that_earlier_inputs_made),
        cmocka_unit_test(under_its_own_command_line_libfuzzer_leaves_a_program_that_replays),
        cmocka_unit_test(poison_shows_a_use_after_free_and_guard_pages_find_its_instruction),
        cmocka_unit_test(clean_up_gives_everything_back_and_the_program_goes_on),
        cmocka_unit_test(a_missing_engine_names_its_package_and_bad_options_are_refused),
        cmocka_unit_test(the_campaign_goes_on_while_an_input_hangs),
        cmocka_unit_test(the_rule_that_failures_share_and_passes_lack_is_blamed),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
