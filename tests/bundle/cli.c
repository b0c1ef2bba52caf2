#include "collector/json.h"
#include "lib/base/file.h"
#include "repro/bundle/bundle.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <stdio.h>
#include <sys/stat.h>

#define FIXTURE TEST_SOURCE_DIR "/tests/bundle/format-1.tar.gz"
#define INJECTED "da79b89c801f"
#define INJECT "--inject fault,at=queue-create"
#define BUNDLE "bundle run " INJECTED " -o b.tar.gz "
#define MARKUP "` ``` <img src=x> [a](http://x) @someone #12"

static struct bundle bundle;
static struct error error;

static int tear_down(void **state) {
    bundle_free(&bundle);
    return command_tear_down(state);
}

static void make_bundle(const char *words, const char *word) {
    struct text packed = {0};
    bundle_free(&bundle);
    assert_int_equal(command_run_again(words, word), 0);
    assert_true(file_read("b.tar.gz", MIB, &packed, &error) && bundle_unpack(&bundle, &packed, &error));
    text_free(&packed);
}

static const char *member(const char *name) {
    assert_non_null(bundle_find(&bundle, name));
    return text_string(bundle_find(&bundle, name));
}

static void assert_nowhere(const char *word) {
    ARRAY_EACH (file, bundle.members)
        if (strcasestr(text_string(&file->bytes), word))
            fail_msg("%s holds '%s'", file->name, word);
}

static void find_fault(const char *options) {
    char all[300];
    TEXT_SET(all, INJECT " %s", options);
    assert_int_equal(command_replay(all, "a = stream_create # from /home/zelda/t;stream_sync stream=a"), 1);
    assert_string_equal(finding_text(0, "id"), INJECTED);
}

TEST(a_bundle_has_a_fresh_rate_and_log_and_replays_with_its_options) {
    find_fault("--env HSA_ENABLE_SDMA=0 --env HIP_TOKEN=s3cret --env HIP_VISIBLE_DEVICES=0");
    make_bundle(BUNDLE "--runs 3", NULL);
    assert_true(text_starts_with(member("ISSUE.md"), "# `[softgpu] [injected] The GPU has a memory fault ("));
    assert_contains(member("ISSUE.md"), "Fresh reruns of program.prog: 3 of 3 runs (95% interval: 29.2% to 100%)");
    assert_contains(member("ISSUE.md"), "The replay that found it: 1 of 1 run ");
    assert_contains(member("rerun-log.txt"), "  hipStreamCreateWithFlags (");
    assert_contains(member("rerun-log.txt"), "\n:4:");
    assert_contains(member("repro.c"), "hipStreamCreateWithFlags");
    assert_contains(member("minimal.c"), "CHECK(hipStreamCreateWithFlags(&a, hipStreamDefault) == hipSuccess);");
    assert_contains(member("ISSUE.md"),
                    "\n        CHECK(hipStreamCreateWithFlags(&a, hipStreamDefault) == hipSuccess);");
    assert_null(strstr(member("ISSUE.md"), "a = stream_create\n"));
    assert_nowhere("s3cret");
    assert_nowhere("boot_id");
    assert_int_equal(command_run("replay --out run b.tar.gz", NULL), 1);
    assert_string_equal(finding_text(0, "id"), INJECTED);
    assert_string_equal(json_get_text(result.summary, "replay_flags"),
                        "--backend soft " INJECT " --env HSA_ENABLE_SDMA=0");
}

TEST(the_rate_is_that_of_the_program_given_and_a_log_that_did_not_fail_is_left_out) {
    find_fault("");
    write_file("other.prog", "hipshake 1\np = reserve size=2gran\nunmap addr=p size=2gran\n");
    make_bundle(BUNDLE "--runs 2 --json --program other.prog", NULL);
    json_t *printed = json_loads(text_string(&result.out), 0, NULL);
    assert_int_equal(json_get_count(printed, "format"), 1);
    assert_int_equal(json_get_count(json_object_get(printed, "rate"), "hits"), 0);
    assert_int_equal(json_get_count(json_object_get(printed, "rate"), "trials"), 2);
    json_decref(printed);
    assert_contains(member("program.prog"), "unmap");
    assert_contains(member("run-program.prog"), "stream_create");
    assert_contains(member("ISSUE.md"), "It did not reproduce.");
    assert_contains(member("ISSUE.md"), "hipMemUnmap crashes (SIGSEGV)");
    assert_contains(member("ISSUE.md"), "none of 2 reruns at AMD_LOG_LEVEL=4 failed");
    assert_null(bundle_find(&bundle, "rerun-log.txt"));
}

TEST(another_users_run_on_another_build_is_bundled_as_recorded_and_without_its_names) {
    find_fault("");
    command_edit_summary("run", "\"xxh128\": \"", "\"xxh128\": \"0");
    command_edit_summary("run", "\"path\": \"", "\"path\": \"/nfs/home/yorick");
    write_file("run/findings/" INJECTED "/stderr.txt", "\033[31mquux7:1:2 [0] NCCL WARN yorick and zelda on quux7\n");
    make_bundle(BUNDLE, NULL);
    assert_contains(result.out.bytes, "No fresh rate: the run had another build of the runtime");
    assert_contains(member("ISSUE.md"), "This report may have been made on another machine");
    assert_null(strstr(member("ISSUE.md"), "Fresh reruns"));
    assert_nowhere("yorick");
    assert_nowhere("quux7");
    assert_nowhere("zelda");
    assert_nowhere("/home");
}

TEST(a_crash_is_rerun_on_another_build_if_the_user_names_it) {
    if (!release_is_tested(RELEASE_6_1))
        skip();
    assert_int_equal(command_replay("", "p = reserve size=2gran;unmap addr=p size=2gran"), 1);
    char words[200];
    TEXT_SET(words, "bundle run %s -o b.tar.gz --runs 2 --runtime %%s", finding_text(0, "id"));
    make_bundle(words, release_library(&releases[RELEASE_6_1]));
    assert_contains(member("ISSUE.md"), "Fresh reruns of program.prog: 2 of 2 runs");
    assert_contains(strstr(member("ISSUE.md"), "The reruns differed"), "HIP 6.1");
    assert_contains(member("rerun-log.txt"), "hipMemUnmap");
}

TEST(this_users_and_this_hosts_names_are_redacted_unless_they_are_ordinary_words) {
    find_fault("");
    write_file("run/findings/" INJECTED "/stderr.txt", "xerxes had a stream\n");
    setenv("USER", "a", 1);
    setenv("SUDO_USER", "xerxes", 1);
    setenv("HOSTNAME", "stream", 1);
    make_bundle(BUNDLE "--runs 1", NULL);
    assert_string_equal(member("run-stderr.txt"), "<user> had a stream\n");
    assert_string_equal(member("program.prog"), "hipshake 1\na = stream_create # from ~/t\nstream_sync stream=a\n");
    assert_nowhere("<host>");
}

TEST(rocminfo_is_run_only_on_the_runs_own_machine) {
    char *rocm = memory_copy_string(getenv("ROCM_PATH") ?: "");
    find_fault("");
    command_edit_summary("run", "\"backend\": \"soft\"", "\"backend\": \"hip\"");
    command_edit_summary("run", "--backend soft " INJECT, "--backend hip");
    assert_true(file_make_folder("rocm/bin", &error));
    write_file("rocm/bin/rocminfo", "#!/bin/sh\necho '  Uuid:  GPU-0123456789abcdef'\n");
    assert_int_equal(chmod("rocm/bin/rocminfo", 0755), 0);
    setenv("ROCM_PATH", "rocm", 1);
    make_bundle(BUNDLE "--runtime missing.so", NULL);
    setenv("ROCM_PATH", rocm, 1);
    free(rocm);
    assert_contains(member("ISSUE.md"), "rocminfo --support\n\n      Uuid:  GPU-<id>\n");
    assert_contains(member("ISSUE.md"), "No fresh log: cannot find the runtime missing.so");
    command_edit_summary("run", "\"boot_id\": \"", "\"boot_id\": \"0");
    make_bundle(BUNDLE "--runtime missing.so", NULL);
    assert_contains(result.out.bytes, "the run was on another machine");
    assert_null(bundle_find(&bundle, "rocminfo.txt"));
}

TEST(a_finding_from_a_log_gets_an_issue_in_which_its_text_stays_text) {
    char html[16384] = "";
    write_file("a.log", "Memory access fault by GPU node-1 " MARKUP " on address 0x7f0000001000. Reason: Unknown.\n");
    assert_int_equal(command_run("triage --out run a.log", NULL), 1);
    command_edit_summary("run", "\"signature\": \"", "\"signature\": \"" MARKUP "\\n# ");
    char *id = memory_copy_string(finding_text(0, "id"));
    make_bundle("bundle run %s -o b.tar.gz", id);
    free(id);
    write_file("ISSUE.md", member("ISSUE.md"));
    FILE *pipe = popen("cmark-gfm --unsafe -e autolink -e table ISSUE.md", "r");
    assert_true(pipe && fread(html, 1, sizeof html - 1, pipe) && pclose(pipe) == 0);
    assert_contains(html, "<pre><code>Memory access fault by GPU node-1 ` ``` &lt;img");
    assert_contains(html, "<h3>Steps to Reproduce</h3>\n<p>There is no reproducer");
    assert_true(!strstr(html, "<img") && !strstr(html, "<a ") && !strstr(html + 1, "<h1"));
    assert_int_equal(command_run("replay b.tar.gz", NULL), 2);
    assert_contains(result.err.bytes, "has no program");
}

TEST(bad_input_gets_a_reason_and_loses_nothing) {
    static const char *const cases[][2] = {
        {"bundle run " INJECTED, "add -o"},
        {"bundle run -o c.tar.gz", "a finding's id"},
        {"bundle run 000000000000 -o c.tar.gz", "has no finding"},
        {"bundle run " INJECTED " -o a.prog", "is not a bundle: give -o another name"},
        {"bundle run " INJECTED " -o no/c.tar.gz", "cannot write no/c.tar.gz"},
        {"bundle run " INJECTED " -o c.tar.gz --program stdout.prog", "cannot read stdout.prog"},
        {"bundle run " INJECTED " -o c.tar.gz --backend cuda", "is from the backend soft"},
        {"replay cut.tar.gz", "cut.tar.gz is refused: it is damaged or cut short"},
        {"replay artifact.zip", "is a zip file"},
        {"emit-c text.tar.gz -o c.c", "text.tar.gz is refused: it is not a bundle"},
    };
    find_fault("");
    write_file("artifact.zip", "PK\3\4");
    write_file("cut.tar.gz", "\x1f\x8b\x08");
    write_file("text.tar.gz", "<html>Not found</html>");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(command_run_again(cases[i][0], NULL), 2);
        assert_contains(result.err.bytes, cases[i][1]);
    }
    assert_false(file_exists("c.tar.gz"));
    assert_int_equal(command_run("replay --backend soft --out run a.prog", NULL), 0);
}

TEST(a_bundle_cannot_choose_code_to_run_or_a_file_to_write) {
    struct text packed = {0};
    bundle_free(&bundle);
    text_print(bundle_add(&bundle, "p"), "hipshake 1\ndevice_count\n");
    text_print(bundle_add(&bundle, "summary.json"),
               "{\"format\": 1, \"findings\": [{\"id\": \"" INJECTED "\", \"program\": \"p\"}], \"replay_flags\": "
               "\"--backend soft --wrap false --runtime missing.so --out elsewhere --env LD_PRELOAD=x "
               "--env HSA_TOOLS_LIB=x --env AMD_LOG_LEVEL_FILE=x --env AMD_DIRECT_DISPATCH=1\"}");
    assert_true(bundle_pack(&bundle, "x", &packed, &error) && file_write("c.tgz", packed.bytes, packed.length, &error));
    text_free(&packed);
    assert_int_equal(command_run("replay --out run c.tgz", NULL), 0);
    assert_string_equal(json_get_text(result.summary, "replay_flags"), "--backend soft --env AMD_DIRECT_DISPATCH=1");
    assert_contains(result.err.bytes, "The run also had --wrap false");
}

/* Never make this file anew: it stands for the bundles that users have kept. */
TEST(a_stored_bundle_of_format_1_still_opens) {
    assert_int_equal(command_run("replay --out run %s", FIXTURE), 1);
    assert_string_equal(finding_text(0, "id"), INJECTED);
    assert_int_equal(command_run("emit-c %s -o stored.c", FIXTURE), 0);
}

TEST(a_run_brings_its_device_and_its_variables_by_name_but_none_that_picks_a_gpu) {
    find_fault("--soft gpus=2 --device 1 --env HIP_VISIBLE_DEVICES=0,1 --env GPU_DEVICE_ORDINAL=0,1 --env AMD_A=1 "
               "--env AMD_AB=1");
    assert_int_equal(command_run_again("replay run " INJECTED " --json --out again --env AMD_A=2", NULL), 1);
    assert_contains(result.out.bytes,
                    "\"--backend soft --device 1 --soft gpus=2 " INJECT " --env AMD_A=2 --env AMD_AB=1\"");
    assert_contains(result.err.bytes, "The run also had --env HIP_VISIBLE_DEVICES=0,1");
    make_bundle(BUNDLE "--runs 1", NULL);
    assert_int_equal(command_run("replay --out run b.tar.gz", NULL), 1);
    assert_contains(result.err.bytes, "The run also had --device 1");
    assert_null(strstr(json_get_text(result.summary, "replay_flags"), "--device"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundle_has_a_fresh_rate_and_log_and_replays_with_its_options),
        cmocka_unit_test(the_rate_is_that_of_the_program_given_and_a_log_that_did_not_fail_is_left_out),
        cmocka_unit_test(another_users_run_on_another_build_is_bundled_as_recorded_and_without_its_names),
        cmocka_unit_test(a_crash_is_rerun_on_another_build_if_the_user_names_it),
        cmocka_unit_test(this_users_and_this_hosts_names_are_redacted_unless_they_are_ordinary_words),
        cmocka_unit_test(rocminfo_is_run_only_on_the_runs_own_machine),
        cmocka_unit_test(a_finding_from_a_log_gets_an_issue_in_which_its_text_stays_text),
        cmocka_unit_test(bad_input_gets_a_reason_and_loses_nothing),
        cmocka_unit_test(a_bundle_cannot_choose_code_to_run_or_a_file_to_write),
        cmocka_unit_test(a_stored_bundle_of_format_1_still_opens),
        cmocka_unit_test(a_run_brings_its_device_and_its_variables_by_name_but_none_that_picks_a_gpu),
    };
    return cmocka_run_group_tests(tests, command_set_up, tear_down);
}
