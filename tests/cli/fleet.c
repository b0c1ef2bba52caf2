/* --shard, --device, and runs side by side. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "supervisor/campaign/campaign.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <glob.h>

#define BRIEF "--profile startup --workers 1 --runs 1"

static int by_value(const void *left, const void *right) {
    return memcmp(left, right, sizeof(uint64_t));
}

TEST(no_two_shards_share_a_seed) {
    enum { SHARDS = 16, EACH = 1000, ALL = SHARDS * EACH };
    static uint64_t seeds[ALL];
    for (size_t i = 0; i < ALL; i++)
        seeds[i] = campaign_seed(&(struct campaign_options){.seed = 7, .shard = {i / EACH, SHARDS}}, i % EACH);
    qsort(seeds, ALL, sizeof *seeds, by_value);
    for (size_t i = 1; i < ALL; i++)
        assert_true(seeds[i - 1] != seeds[i]);
}

TEST(merge_names_the_shards_that_are_missing_or_doubled) {
    command_run("soak --backend soft " BRIEF " --seed 1 --shard 0/4 --out a", NULL);
    command_run("soak --backend soft " BRIEF " --seed 1 --shard 2/4 --out b", NULL);
    command_run("soak --backend soft " BRIEF " --seed 1 --shard 2/4 --out c", NULL);
    assert_int_equal(command_run("merge a b c a --out run", NULL), 3);
    assert_contains(text_string(&result.out), "Of 4 shards of soak --seed 1, missing: 1, 3\n");
    assert_contains(text_string(&result.out), "Of 4 shards of soak --seed 1, doubled: 2\n");
}

TEST(bad_values_are_refused) {
    static const char *const options[] = {"--shard 4/4", "--shard 1",    "--shard 0/0", "--shard -1/2", "--device 0,0",
                                          "--device 1,", "--device all", "--disk 1MiB", "--disk much"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        char words[100];
        TEXT_SET(words, "soak --backend soft " BRIEF " --out run %s", options[i]);
        assert_int_equal(command_run(words, NULL), 2);
        assert_false(file_exists("run"));
    }
}

TEST(a_choice_of_devices_counts_within_the_variable_that_the_runtime_reads) {
    static const struct {
        bool is_cuda;
        const char *hip, *cuda, *choice, *expected;
    } cases[] = {
        {false, NULL, NULL, "2,0", "HIP_VISIBLE_DEVICES=2,0"},
        {false, "4,6", "1,2", "1", "HIP_VISIBLE_DEVICES=6"},
        {false, NULL, "3,3,GPU-ab", "1", "HIP_VISIBLE_DEVICES=GPU-ab"},
        {true, "4,6", "1,2", "1", "CUDA_VISIBLE_DEVICES=2"},
        {false, "", "1,2", "0", NULL},
        {false, "0,-1,2", NULL, "2", NULL},
        {true, NULL, "5", "1", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct device_choice choice;
        struct narrowing narrowing = {0};
        struct error error;
        assert_true(devices_parse(cases[i].choice, &choice, &error));
        assert_int_equal(devices_narrow(&choice, cases[i].is_cuda, cases[i].hip, cases[i].cuda, &narrowing, &error),
                         cases[i].expected != NULL);
        assert_string_equal(text_string(&narrowing.chosen.variable), cases[i].expected ? cases[i].expected : "");
        devices_free(&narrowing);
    }
}

TEST(the_chosen_gpu_is_tested_and_a_hidden_one_is_not_reached) {
    assert_int_equal(command_replay("--soft gpus=3 --env HIP_VISIBLE_DEVICES=0,2 --device 1", "p = malloc size=1"), 0);
    assert_string_equal(json_get_text(json_object_get(json_object_get(result.summary, "environment"), "gpu"), "pci"),
                        "0000:03:00.0");
    assert_int_equal(command_replay("--soft gpus=3 --env HIP_VISIBLE_DEVICES=0,9,1 --device 2", "device_count"), 3);
    assert_contains(text_string(&result.err), "--device names a GPU that is not there");
    assert_false(file_exists("run"));
}

TEST(two_runs_at_once_keep_to_their_own_folders_and_findings) {
    glob_t folders;
    write_file("a.prog", "hipshake 1\ns = stream_create\n");
    pid_t faulty = command_start("replay a.prog --runs 3 --inject fault,at=queue-create", NULL);
    pid_t clean = command_start("replay a.prog --runs 3 --backend soft", NULL);
    assert_int_equal(command_wait(faulty), 1);
    assert_int_equal(command_wait(clean), 0);
    assert_int_equal(glob("hipshake-runs/*/summary.json", 0, NULL, &folders), 0);
    assert_int_equal(folders.gl_pathc, 2);
    globfree(&folders);
}

TEST(a_resumed_run_does_not_move_to_a_gpu_that_was_hidden) {
    setenv("HIP_VISIBLE_DEVICES", "1,2", 1);
    command_run("soak --soft gpus=3 --device 0 " BRIEF " --out run", NULL);
    int status = command_run_again("soak --resume run --runs 1", NULL);
    unsetenv("HIP_VISIBLE_DEVICES");
    assert_int_not_equal(status, 2);
    assert_int_equal(command_run_again("soak --resume run --runs 1", NULL), 2);
    assert_contains(text_string(&result.err), "HIP_VISIBLE_DEVICES=1,2, which is now unset");
    command_run_again("soak --resume run --runs 1 --device 1", NULL);
    assert_int_equal(summary_count("resume", "count"), 2);
}

TEST(only_resume_with_out_starts_a_run) {
    assert_int_equal(command_run("soak --backend soft " BRIEF " --resume run", NULL), 2);
    assert_contains(text_string(&result.err), "there is no run to resume in run");
    assert_false(file_exists("run"));
    command_run("soak --backend soft " BRIEF " --resume --out run", NULL);
    assert_true(json_get_flag(result.summary, "complete"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_shards_share_a_seed),
        cmocka_unit_test(merge_names_the_shards_that_are_missing_or_doubled),
        cmocka_unit_test(bad_values_are_refused),
        cmocka_unit_test(a_choice_of_devices_counts_within_the_variable_that_the_runtime_reads),
        cmocka_unit_test(the_chosen_gpu_is_tested_and_a_hidden_one_is_not_reached),
        cmocka_unit_test(two_runs_at_once_keep_to_their_own_folders_and_findings),
        cmocka_unit_test(a_resumed_run_does_not_move_to_a_gpu_that_was_hidden),
        cmocka_unit_test(only_resume_with_out_starts_a_run),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
