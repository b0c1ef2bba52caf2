#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define KNOWN CORPUS "/known/hip-6.3.3.txt"

static void expect_calls(const char *const *ops) {
    for (; *ops; ops++)
        if (!summary_count("calls_by_op", *ops))
            fail_msg("no %s was made", *ops);
}

/* IPC is left out, since an importer skips its calls once its exporter has been killed. */
TEST(eight_workers_find_nothing_new_in_hip_6_3_3) {
    assert_int_equal(
        command_run("soak --backend soft --workers 8 --threads 1 --runs 30 --seed 1 --ops -ipc --out run --known %s",
                    KNOWN),
        0);
    expect_calls((const char *[]){"stream_create", "stream_wait", "malloc", "host_alloc", "map", "copy_async", "fill",
                                  "check", NULL});
    assert_true(summary_count("starts", NULL) > 8 && summary_count("bytes_checked", NULL) > 0);
    assert_int_equal(json_object_size(json_object_get(result.summary, "skipped")), 0);
    assert_contains(text_string(&result.out), "softgpu, with no real GPU");
    assert_contains(text_string(&result.out), "Left out, as a known list asks: free.used");
    assert_contains(text_string(&result.err), "Soaking soft: HIP 6.3.");
}

TEST(several_devices_soak_clean) {
    assert_int_equal(
        command_run("soak --soft gpus=3,peer=0 --workers 4 --runs 10 --seed 2 --out run --known %s", KNOWN), 0);
    expect_calls((const char *[]){"set_device", "check", NULL});
}

TEST(each_of_the_oldest_releases_completes_a_soak_with_what_it_supports) {
    if (!release_is_tested(RELEASE_6_1))
        skip();
    for (int i = RELEASE_6_1; i < RELEASE_COUNT; i++) {
        struct text list = {0};
        struct error error;
        char path[PATH_MAX];
        TEXT_SET(path, CORPUS "/known/hip-%s.txt", releases[i].version);
        assert_true(file_read(path, SIZE_MAX, &list, &error));
        write_file("known.txt", list.bytes);
        text_free(&list);
        int status =
            command_run("soak --backend soft --workers 4 --runs 8 --seed 3 --known known.txt --out run --runtime %s",
                        release_library(&releases[i]));
        assert_int_equal(status, 0);
        /* The one release among them with VMM has a list that leaves it out. */
        assert_int_equal(summary_count("calls_by_op", "reserve"), 0);
        assert_int_equal(summary_count("endings", "harness_error"), 0);
        expect_calls((const char *[]){"stream_create", "malloc", "check", NULL});
        assert_contains(text_string(&result.out), "Skipped as unsupported: VMM");
    }
}

TEST(a_profile_that_the_runtime_cannot_run_tests_nothing) {
    if (release_is_tested(RELEASE_6_0)) {
        assert_int_equal(command_run("soak --backend soft --profile vmm --out run --runtime %s",
                                     release_library(&releases[RELEASE_6_0])),
                         3);
        assert_contains(text_string(&result.err), "doesn't support VMM");
    }
    assert_int_equal(command_run("soak --backend soft --profile peer --out run", NULL), 3);
    assert_contains(text_string(&result.err), "needs two GPUs");
    write_file("known.txt", "avoid rule=map.ok\n");
    assert_int_equal(command_run("soak --backend soft --profile llama --known known.txt --out run", NULL), 2);
    assert_false(file_exists("run"));
}

TEST(each_profile_makes_the_calls_that_it_is_for) {
    static const struct {
        const char *name;
        const char *made[6];
        const char *never_made; /* a call that the default profile makes */
    } profiles[] = {
        {"share", {"export", "import", "map", "check"}, "malloc_async"},
        {"pitched", {"malloc_pitch", "copy_2d_async", "copy_3d", "memset_2d", "memset_3d"}, "malloc_async"},
        {"peer", {"peer_enable", "copy_peer", "copy_peer_async"}, "graph_launch"},
        {"pools", {"malloc_async", "free_async", "pool_trim"}, "reserve"},
        {"graphs", {"capture_begin", "graph_instantiate", "graph_launch"}, "copy_2d"},
        {"pressure", {"stream_create", "reserve", "malloc"}, "graph_launch"},
        {"pytorch", {"map", "unmap", "set_access", "check"}, "malloc"},
        {"llama", {"granularity", "map", "set_access", "check"}, "malloc"},
    };
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        assert_int_equal(command_run("soak --soft gpus=2 --profile %s --workers 2 --runs 8 --seed 5 --out run "
                                     "--known shipped",
                                     profiles[i].name),
                         0);
        expect_calls(profiles[i].made);
        assert_int_equal(summary_count("calls_by_op", profiles[i].never_made), 0);
    }
}

/* The profile allocates nearly all of --vram, which here is more than the card has. */
TEST(the_pressure_profile_has_requests_refused_and_goes_on) {
    assert_int_equal(command_run("soak --soft vram=256MiB --vram 1GiB --profile pressure --workers 1 --runs 3 --seed 5 "
                                 "--out run --known shipped",
                                 NULL),
                     0);
    assert_true(summary_count("refusals", NULL) > 0 && summary_count("endings", "finished") > 0);
}

/* HIP 6.3.3 leaks each import. The finding's program needs the exporter too, even if that process had ended. */
TEST(a_finding_in_shared_memory_has_a_program_that_replays) {
    write_file("known.txt", "avoid rule=retain.ok\navoid rule=unmap.multi\navoid rule=free.used\n");
    assert_int_equal(
        command_run("soak --backend soft --profile share --workers 4 --runs 1 --seed 1 --known known.txt --out run",
                    NULL),
        1);
    size_t leak = 0;
    while (strcmp(finding_text(leak, "rule"), "import.own-ref") != 0)
        leak++;
    char id[16];
    TEXT_SET(id, "%s", finding_text(leak, "id"));
    assert_int_equal(rename("run", "shared"), 0);
    assert_int_equal(command_run("replay shared %s --out run", id), 1);
    assert_true(json_get_flag(json_object_get(result.summary, "replayed"), "came_back"));
    expect_calls((const char *[]){"export", "import", NULL});
}

/* Reads the summary of a soak that is still running. */
static json_t *await_summary(bool (*is_enough)(const json_t *summary)) {
    for (int tries = 0; tries < 1200; tries++, clock_sleep(100 * MILLISECOND)) {
        json_t *summary = json_load_file("run/summary.json", 0, NULL);
        if (summary && is_enough(summary))
            return summary;
        json_decref(summary);
    }
    return NULL;
}

static bool has_begun(const json_t *summary) {
    return json_integer_value(json_object_get(summary, "starts")) > 0;
}

static bool has_new_finding(const json_t *summary) {
    const json_t *findings = json_object_get(summary, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (json_is_false(json_object_get(json_array_get(findings, i), "known")))
            return true;
    return false;
}

/* Soaks for as long as it takes, on a machine of any speed, and then sends the signal. */
static int soak_until(bool (*is_enough)(const json_t *), int number, const char *words, const char *word) {
    pid_t pid = command_start(words, word);
    json_t *summary = await_summary(is_enough);
    json_decref(summary);
    kill(pid, number);
    command_wait(pid);
    assert_non_null(summary);
    return result.status;
}

/* HIP's other races between threads are in the calls that use streams, and these two calls use none. */
static bool has_address_race(const json_t *summary) {
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (!json_get_flag(finding, "known") && json_has_text(finding, "class", "valid") &&
            (json_has_text(finding, "op", "reserve") || json_has_text(finding, "op", "address_free")))
            return true;
    return false;
}

#define THREADED_SOAK                                                                                                  \
    "soak --profile vmm --threads 4 --no-chaos --workers 2 --seed 1 --hang-after 20s --out run --known shipped "

/* The race needs an address to be used again, so as many trials without such reuse must not show it. */
TEST(threads_find_the_address_race_from_valid_programs) {
    char trials[24];
    assert_int_equal(soak_until(has_address_race, SIGTERM, THREADED_SOAK "--soft va-reuse=1", NULL), 1);
    TEXT_SET(trials, "%lld", summary_count("trials", NULL));
    assert_in_range(command_run(THREADED_SOAK "--soft va-reuse=0 --runs %s", trials), 0, 1);
    assert_false(has_address_race(result.summary));
}

static void expect_injected(const char *injection, const char *kind) {
    assert_int_equal(
        command_run("soak --profile startup --workers 4 --runs 8 --hang-after 3s --seed 1 --out run --inject %s",
                    injection),
        1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), kind);
    assert_true(json_is_true(json_object_get(finding_at(0), "injected")));
    assert_true(summary_count("starts", NULL) > 4 && summary_count("endings", "finished") > 0);
}

TEST(an_injected_start_up_fault_is_one_finding_whatever_follows) {
    static const char *const injections[] = {"fault,at=queue-create,rate=0.3",
                                             "fault,at=queue-create,rate=0.3,then=error",
                                             "fault,at=queue-create,rate=0.3,then=hang"};
    for (size_t i = 0; i < COUNT_OF(injections); i++) {
        expect_injected(injections[i], "gpu-fault");
        assert_string_equal(finding_text(0, "op"), "stream_create");
        assert_string_equal(finding_text(0, "id"), "da79b89c801f");
    }
    assert_contains(finding_file(0, "program"), "# A neighbour");
    char program[PATH_MAX];
    TEXT_SET(program, "last/%s", finding_text(0, "program"));
    assert_int_equal(rename("run", "last"), 0);
    assert_int_equal(command_run("replay --backend soft --out run %s", program), 0);
    assert_int_equal(command_run("replay --inject fault,at=queue-create --out run %s", program), 1);
    assert_string_equal(finding_text(0, "id"), "da79b89c801f");
}

TEST(injected_corruption_and_hangs_are_found_and_the_run_goes_on) {
    expect_injected("corrupt,at=dispatch,rate=0.3", "wrong-data");
    expect_injected("corrupt,at=copy,rate=0.3", "wrong-data");
    expect_injected("hang,at=dispatch,rate=0.3", "hang");
}

TEST(a_soak_ends_at_its_count_at_its_first_finding_or_when_its_time_is_up) {
    assert_int_equal(command_run("soak --backend soft --profile startup --workers 1 --runs 3 --seed 1 --out run", NULL),
                     0);
    assert_int_equal(summary_count("trials", NULL), 3);
    assert_int_equal(
        command_run("soak --profile startup --workers 1 --inject fault,at=queue-create --fail-fast --seed 1 --out run",
                    NULL),
        1);
    assert_int_equal(summary_count("endings", "finding"), 1);
    assert_int_equal(command_run("soak --backend soft --profile startup --runs 1000 --time 1ms --out run", NULL), 3);
    assert_contains(json_get_text(result.summary, "stopped"), "--runs");
}

TEST(sigint_and_sigterm_finish_the_report) {
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        assert_int_equal(soak_until(has_new_finding, signals[i],
                                    "soak --profile startup --inject fault,at=alloc,rate=0.5 --out run", NULL),
                         1);
        assert_true(json_is_true(json_object_get(result.summary, "complete")));
        assert_contains(text_string(&result.out), i ? "Stopped early: SIGTERM" : "Stopped early: SIGINT");
    }
}

/* As a subreaper, this process inherits the orphans, and so sees each of them die. */
TEST(no_worker_outlives_a_killed_supervisor) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    assert_int_equal(soak_until(has_begun, SIGKILL,
                                "soak --profile startup --inject hang,at=queue-create --hang-after 1h --out run", NULL),
                     -SIGKILL);
    int orphans = 0;
    for (int status; wait(&status) > 0; orphans++)
        assert_true(WIFSIGNALED(status) || WEXITSTATUS(status) == 3);
    assert_true(orphans > 0);
    assert_true(json_is_false(json_object_get(result.summary, "complete")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_workers_find_nothing_new_in_hip_6_3_3),
        cmocka_unit_test(several_devices_soak_clean),
        cmocka_unit_test(each_of_the_oldest_releases_completes_a_soak_with_what_it_supports),
        cmocka_unit_test(a_profile_that_the_runtime_cannot_run_tests_nothing),
        cmocka_unit_test(each_profile_makes_the_calls_that_it_is_for),
        cmocka_unit_test(the_pressure_profile_has_requests_refused_and_goes_on),
        cmocka_unit_test(a_finding_in_shared_memory_has_a_program_that_replays),
        cmocka_unit_test(threads_find_the_address_race_from_valid_programs),
        cmocka_unit_test(an_injected_start_up_fault_is_one_finding_whatever_follows),
        cmocka_unit_test(injected_corruption_and_hangs_are_found_and_the_run_goes_on),
        cmocka_unit_test(a_soak_ends_at_its_count_at_its_first_finding_or_when_its_time_is_up),
        cmocka_unit_test(sigint_and_sigterm_finish_the_report),
        cmocka_unit_test(no_worker_outlives_a_killed_supervisor),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
