/* The safety stops, in each command that runs trials. As in card.c, the backend is `hip`, and softgpu is preloaded to
 * stand in for the card. stuck_driver.c records what hipshake starts and kills, and can make a process outlast SIGKILL.
 *
 * hipshake waits 20 s for such a process. So those commands are all started first, each in a folder of its own, and
 * their tests come last. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "softgpu/settings.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD TEST_BUILD_DIR "/tests/cli/libstuck_driver.so:" TEST_HELPERS_DIR "/" SOFTGPU_LIBRARY
#define ON_CARD " --backend hip --runtime ../hip-7.2 "
#define SOON " --hang-after 2s "

/* None of these hits the capability probe, which runs alone and launches fewer than 100 kernels. */
#define LATE_HANG "hang,at=dispatch,after=100"
#define LATE_CORRUPTION "corrupt,at=dispatch,after=100"
#define HANG_WITH_NEIGHBOUR "hang,at=queue-create,min-procs=2"
#define FAULT_WITH_NEIGHBOUR "fault,at=queue-create,min-procs=2"

#define HEADER "hipshake 1\n"
#define MANY_KERNELS "d = malloc size=8\nrepeat 200\nfill addr=d size=8\ncheck addr=d size=8\nend\n"

#define AFTER_HANG "after a hang on a real GPU"
#define UNKILLABLE "a worker could not be killed (pid "

static char top[PATH_MAX];

static void enter(const char *folder) {
    assert_int_equal(chdir(top), 0);
    assert_int_equal(chdir(folder), 0);
}

static void enter_new(const char *folder, const char *injection) {
    char ledger[PATH_MAX];
    assert_int_equal(chdir(top), 0);
    assert_int_equal(mkdir(folder, 0777), 0);
    enter(folder);
    write_file("a.prog", HEADER MANY_KERNELS);
    write_file("b.prog", HEADER "device_count\n");
    assert_int_equal(mkdir("corpus", 0777), 0);
    write_file("corpus/a.prog", HEADER MANY_KERNELS);
    write_file("ledger", "");
    assert_non_null(realpath("ledger", ledger));
    setenv(SOFTGPU_SHARED_VARIABLE, ledger, 1);
    setenv(SOFTGPU_INJECT_VARIABLE, injection, 1);
}

static pid_t start(const char *words, const char *word) {
    write_file("events", "");
    setenv("LD_PRELOAD", PRELOAD, 1);
    pid_t pid = command_start(words, word);
    unsetenv("LD_PRELOAD");
    return pid;
}

static int run(const char *words, const char *word) {
    return command_wait(start(words, word));
}

/* Leaves a run folder `found`, and returns the id of its finding. */
static const char *find_something(void) {
    static char id[16];
    assert_int_equal(run("replay a.prog --out run" SOON ON_CARD, NULL), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_int_equal(rename("run", "found"), 0);
    return id;
}

/* Until the next call. */
static const char *events(void) {
    static struct text text;
    text_clear(&text);
    assert_true(file_read("events", SIZE_MAX, &text, &(struct error){0}));
    return text_string(&text);
}

static void expect_no_start_after_kill(void) {
    const char *kill = strchr(events(), 'K');
    assert_non_null(kill);
    assert_string_equal(kill + strspn(kill, "K"), "");
}

/* A command that has no run folder starts one process that only removes its scratch folder. */
enum { REMOVER = 1 };

/* The count includes the capability probes. */
static void expect_starts(unsigned wanted) {
    unsigned starts = 0;
    for (const char *event = events(); *event; event++)
        starts += *event == 'S';
    assert_int_equal(starts, wanted);
}

static void expect_stopped(const char *folder, const char *reason) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/summary.json", folder);
    json_t *summary = json_load_file(path, 0, NULL);
    assert_contains(json_get_text(summary, "stopped"), reason);
    json_decref(summary);
}

TEST(soak_stops_after_a_hang) {
    enter_new("soak-hang", HANG_WITH_NEIGHBOUR);
    assert_int_equal(run("soak --profile startup --workers 2 --runs 10 --seed 1 --out run" SOON ON_CARD, NULL), 1);
    expect_no_start_after_kill();
    assert_string_equal(finding_text(0, "kind"), "hang");
    assert_contains(text_string(&result.out), "Stopped early: " AFTER_HANG);
}

TEST(replay_stops_after_a_hang_and_is_not_green_if_that_is_known) {
    char known[64];
    enter_new("replay-hang", LATE_HANG);
    assert_int_equal(run("replay a.prog b.prog --runs 3 --out run" SOON ON_CARD, NULL), 1);
    expect_starts(2);
    assert_contains(text_string(&result.out), "Stopped early: " AFTER_HANG);

    TEXT_SET(known, "%s\n", finding_text(0, "id"));
    write_file("known.txt", known);
    assert_int_equal(run("replay a.prog b.prog --known known.txt --out run" SOON ON_CARD, NULL), 3);
    expect_starts(2);
    assert_contains(text_string(&result.err), AFTER_HANG);
}

TEST(fuzz_stops_after_a_hang_in_its_engine_and_keeps_the_input) {
    static const char *const engines[] = {"--engine blind --target mixed --time 20s", "--minimize --corpus corpus"};
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        char folder[32], words[200];
        TEXT_SET(folder, "fuzz-hang-%zu", i);
        TEXT_SET(words, "fuzz %s --no-breakpoints --known shipped --seed 1 --out run" SOON ON_CARD, engines[i]);
        enter_new(folder, LATE_HANG);
        assert_int_equal(run(words, NULL), 1);
        expect_starts(2);
        assert_string_equal(finding_text(0, "kind"), "hang");
        assert_true(file_exists("run/unconfirmed/1.prog"));
        assert_contains(text_string(&result.out), "Stopped early: " AFTER_HANG);
    }
}

TEST(conform_stops_after_a_hang_and_tries_no_other_runtime) {
    enter_new("conform-hang", LATE_HANG);
    assert_int_equal(run("conform a.prog b.prog --runtime ../hip-6.3" SOON ON_CARD, NULL), 1);
    expect_starts(REMOVER + 2);
    assert_contains(text_string(&result.out), "0 pass, 1 fail");
    assert_contains(text_string(&result.out), "Stopped early, " AFTER_HANG);
}

/* The first process has ended with a finding of its own before the second launches a kernel. */
TEST(conform_stops_after_a_hang_that_is_not_the_first_finding_of_its_case) {
    enter_new("conform-second", LATE_HANG);
    write_file("a.prog", HEADER "process 0\nreserve size=1gran align=1GiB\nbarrier over\n"
                                "process 1\nbarrier over\n" MANY_KERNELS);
    assert_int_equal(run("conform a.prog b.prog" SOON ON_CARD, NULL), 1);
    expect_starts(REMOVER + 3);
    assert_contains(text_string(&result.out), "reserve");
    assert_contains(text_string(&result.out), "Stopped early, " AFTER_HANG);
}

/* Unlike a file, a pipe gives hipshake the lines that were written before it started. */
TEST(conform_stops_after_a_hang_that_only_the_kernels_log_tells_of) {
    static const char line[] = "amdgpu 0000:01:00.0: amdgpu: GPU reset begin!\n";
    enter_new("conform-log", "");
    assert_int_equal(mkfifo("kernel.log", 0666), 0);
    int log = open("kernel.log", O_RDWR | O_CLOEXEC);
    assert_true(log >= 0 && file_write_all(log, line, strlen(line)));
    assert_int_equal(run("conform b.prog --kernel-log kernel.log --runtime ../hip-6.3" ON_CARD, NULL), 3);
    close(log);
    expect_starts(REMOVER + 1);
    assert_contains(text_string(&result.err), "stopped early, after the kernel's log told of a hang");
}

/* HIP 6.0 has no VMM, and so never makes the call that hangs. */
TEST(conform_keeps_its_table_when_a_later_runtime_hangs_in_the_capability_probe) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    enter_new("conform-probe", "hang,at=driver,call=gem-va");
    assert_int_equal(
        run("conform b.prog --runtime %s --runtime ../hip-6.3" SOON ON_CARD, release_library(&releases[RELEASE_6_0])),
        3);
    expect_starts(REMOVER + 3);
    assert_contains(text_string(&result.out), "1 pass, 0 fail");
    assert_contains(text_string(&result.out), "Stopped early, " AFTER_HANG);
}

#define VERDICT "verdict --backend hip --out run ../hip-7.2 ../hip-6.3 "

TEST(verdict_starts_nothing_on_either_runtime_after_a_hang) {
    enter_new("verdict-hang", LATE_HANG);
    assert_int_equal(run(VERDICT "a.prog b.prog --only cases --only soak" SOON, NULL), 3);
    expect_starts(REMOVER + 3);
    assert_contains(text_string(&result.err), AFTER_HANG);
    assert_contains(text_string(&result.out), "Untested programs:\n  a.prog\n");
}

TEST(verdict_runs_no_hazard_on_a_card) {
    enter_new("verdict-hazard", "");
    write_file("corpus/a.prog", HEADER "# hazard: it hangs the card\n" MANY_KERNELS);
    assert_int_equal(run(VERDICT "corpus/a.prog --only cases --only corpus --corpus corpus", NULL), 3);
    expect_starts(REMOVER + 2);
    assert_contains(text_string(&result.err), "nothing was compared");
}

TEST(minimize_stops_after_a_hang) {
    enter_new("minimize-hang", LATE_HANG);
    assert_int_equal(run("minimize a.prog -o small.prog --time 20s" SOON ON_CARD, NULL), 3);
    expect_starts(REMOVER + 2);
    assert_contains(text_string(&result.err), "nothing was written. Stopped: " AFTER_HANG);
    assert_false(file_exists("small.prog"));
}

/* Only the second arm has the injection. */
#define COMPARE(injection)                                                                                             \
    "compare a.prog --runs 3 --seed 1 --out run --vary env:" SOFTGPU_INJECT_VARIABLE "=|" injection

static void expect_all_arms_stopped(const char *reason) {
    expect_no_start_after_kill();
    assert_contains(text_string(&result.err), reason);
    expect_stopped("run/arm-1", reason);
    expect_stopped("run/arm-2", reason);
}

TEST(compare_stops_all_arms_after_a_hang_in_one) {
    enter_new("compare-hang", "");
    assert_int_equal(run(COMPARE(LATE_HANG) SOON ON_CARD, NULL), 3);
    expect_all_arms_stopped(AFTER_HANG);
}

#define BUNDLE "bundle found %s -o found.tar.gz --runs 3"

/* The bundle is still written, with the log of that one rerun. */
static void expect_reruns_stopped(const char *reason) {
    char lack[128];
    TEXT_SET(lack, "No fresh rate: the reruns stopped (%s", reason);
    expect_starts(REMOVER + 2);
    assert_contains(text_string(&result.out), lack);
    assert_true(file_exists("found.tar.gz"));
}

TEST(bundle_stops_after_a_hang) {
    enter_new("bundle-hang", LATE_HANG);
    assert_int_equal(run(BUNDLE ON_CARD, find_something()), 0);
    expect_reruns_stopped(AFTER_HANG);
}

/* No injection here is a hang, so nothing but the process that won't die can stop these commands. */
static struct stuck_command {
    const char *folder, *injection, *words;
    pid_t pid;
} stuck_commands[] = {
    {"soak", FAULT_WITH_NEIGHBOUR, "soak --profile startup --workers 2 --runs 10 --seed 1 --out run" ON_CARD},
    {"wrapped", LATE_CORRUPTION, "replay a.prog b.prog --wrap env --out run" ON_CARD},
    {"replay", LATE_CORRUPTION, "replay a.prog b.prog --runs 2 --out run" ON_CARD},
    {"fuzz", LATE_CORRUPTION, "fuzz --minimize --corpus corpus --no-breakpoints --out run" ON_CARD},
    {"engine", "", "fuzz --engine blind --no-breakpoints --known shipped --seed 1 --time 1s --out run" ON_CARD},
    {"conform", LATE_CORRUPTION, "conform a.prog b.prog --runtime ../hip-6.3" ON_CARD},
    {"verdict", LATE_CORRUPTION, VERDICT "a.prog b.prog"},
    {"minimize", LATE_CORRUPTION, "minimize a.prog -o small.prog --time 1m" ON_CARD},
    {"compare", "", COMPARE(LATE_CORRUPTION) ON_CARD},
    {"bundle", LATE_CORRUPTION, BUNDLE " --hang-after 30s" ON_CARD},
};

/* The next one starts once this one is idle, so that they don't compete for the CPU. */
static void start_stuck(struct stuck_command *command) {
    enter_new(command->folder, command->injection);
    const char *id = text_starts_with(command->words, "bundle") ? find_something() : NULL;
    write_file("stuck", "");
    command->pid = start(command->words, id);
    for (uint64_t deadline = clock_now() + 20 * SECOND; !strchr(events(), 'K') && clock_now() < deadline;)
        clock_sleep(10 * MILLISECOND);
}

static int wait_for_stuck(const char *folder) {
    struct stuck_command *command = stuck_commands;
    while (strcmp(command->folder, folder) != 0)
        command++;
    enter(folder);
    int status = command_wait(command->pid);
    expect_no_start_after_kill();
    return status;
}

TEST(soak_stops_after_an_unkillable_worker) {
    assert_int_equal(wait_for_stuck("soak"), 1);
    assert_contains(text_string(&result.out), "Stopped early: " UNKILLABLE);
}

TEST(replay_stops_after_an_unkillable_worker_under_a_wrapper) {
    assert_int_equal(wait_for_stuck("wrapped"), 1);
    assert_int_equal(summary_count("starts", NULL), 1);
    assert_contains(text_string(&result.out), "Stopped early: " UNKILLABLE);
}

TEST(replay_stops_after_an_unkillable_worker_and_gives_its_pid) {
    char message[128];
    assert_int_equal(wait_for_stuck("replay"), 1);
    json_t *worker = json_load_file("run/workers.jsonl", JSON_DISABLE_EOF_CHECK, NULL);
    TEXT_SET(message, "Stopped early: " UNKILLABLE "%d)", (int)json_get_count(worker, "pid"));
    json_decref(worker);
    assert_contains(text_string(&result.out), message);
}

TEST(fuzz_stops_after_an_unkillable_worker) {
    assert_int_equal(wait_for_stuck("fuzz"), 1);
    assert_int_equal(summary_count("starts", NULL), 1);
    assert_contains(text_string(&result.out), "Stopped early: " UNKILLABLE);
}

TEST(fuzz_is_not_green_after_an_unkillable_engine) {
    assert_int_equal(wait_for_stuck("engine"), 3);
    assert_contains(text_string(&result.err), UNKILLABLE);
}

TEST(conform_stops_after_an_unkillable_worker_and_tries_no_other_runtime) {
    assert_int_equal(wait_for_stuck("conform"), 1);
    assert_contains(text_string(&result.out), "0 pass, 1 fail");
    assert_contains(text_string(&result.out), "Stopped early, after " UNKILLABLE);
}

TEST(verdict_stops_after_an_unkillable_worker) {
    assert_int_equal(wait_for_stuck("verdict"), 3);
    assert_contains(text_string(&result.err), UNKILLABLE);
}

TEST(minimize_stops_after_an_unkillable_worker) {
    assert_int_equal(wait_for_stuck("minimize"), 3);
    assert_contains(text_string(&result.err), "nothing was written. Stopped: " UNKILLABLE);
}

TEST(compare_stops_all_arms_after_an_unkillable_worker_in_one) {
    assert_int_equal(wait_for_stuck("compare"), 3);
    expect_all_arms_stopped(UNKILLABLE);
}

TEST(bundle_stops_after_an_unkillable_worker) {
    assert_int_equal(wait_for_stuck("bundle"), 0);
    expect_reruns_stopped(UNKILLABLE);
}

static void let_stuck_processes_die(void) {
    for (size_t i = 0; i < COUNT_OF(stuck_commands); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, "%s/%s/stuck", top, stuck_commands[i].folder);
        unlink(path);
    }
}

/* As a subreaper, this process inherits all that the commands leave behind. */
TEST(no_process_is_left_once_the_driver_lets_go) {
    let_stuck_processes_die();
    unsigned orphans = 0;
    pid_t pid;
    for (uint64_t deadline = clock_now() + 20 * SECOND; (pid = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        assert_true(clock_now() < deadline);
        orphans += pid > 0;
        clock_sleep(10 * MILLISECOND);
    }
    assert_true(orphans >= COUNT_OF(stuck_commands));
}

static int set_up(void **state) {
    char options[400];
    TEXT_SET(options, SOFTGPU_ASAN_OPTION ":%s", getenv("ASAN_OPTIONS") ?: "");
    setenv("ASAN_OPTIONS", options, 1);
    setenv("AMD_COMGR_CACHE", "1", 1); /* a cold start on a busy machine could pass for a hang */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (command_set_up(state) || !getcwd(top, sizeof top) ||
        symlink(release_library(&releases[RELEASE_7_2]), "hip-7.2") ||
        symlink(release_library(&releases[RELEASE_6_3]), "hip-6.3"))
        return -1;
    for (size_t i = 0; i < COUNT_OF(stuck_commands); i++)
        start_stuck(&stuck_commands[i]);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(soak_stops_after_a_hang),
        cmocka_unit_test(replay_stops_after_a_hang_and_is_not_green_if_that_is_known),
        cmocka_unit_test(fuzz_stops_after_a_hang_in_its_engine_and_keeps_the_input),
        cmocka_unit_test(conform_stops_after_a_hang_and_tries_no_other_runtime),
        cmocka_unit_test(conform_stops_after_a_hang_that_is_not_the_first_finding_of_its_case),
        cmocka_unit_test(conform_stops_after_a_hang_that_only_the_kernels_log_tells_of),
        cmocka_unit_test(conform_keeps_its_table_when_a_later_runtime_hangs_in_the_capability_probe),
        cmocka_unit_test(verdict_starts_nothing_on_either_runtime_after_a_hang),
        cmocka_unit_test(verdict_runs_no_hazard_on_a_card),
        cmocka_unit_test(minimize_stops_after_a_hang),
        cmocka_unit_test(compare_stops_all_arms_after_a_hang_in_one),
        cmocka_unit_test(bundle_stops_after_a_hang),
        cmocka_unit_test(soak_stops_after_an_unkillable_worker),
        cmocka_unit_test(replay_stops_after_an_unkillable_worker_under_a_wrapper),
        cmocka_unit_test(replay_stops_after_an_unkillable_worker_and_gives_its_pid),
        cmocka_unit_test(fuzz_stops_after_an_unkillable_worker),
        cmocka_unit_test(fuzz_is_not_green_after_an_unkillable_engine),
        cmocka_unit_test(conform_stops_after_an_unkillable_worker_and_tries_no_other_runtime),
        cmocka_unit_test(verdict_stops_after_an_unkillable_worker),
        cmocka_unit_test(minimize_stops_after_an_unkillable_worker),
        cmocka_unit_test(compare_stops_all_arms_after_an_unkillable_worker_in_one),
        cmocka_unit_test(bundle_stops_after_an_unkillable_worker),
        cmocka_unit_test(no_process_is_left_once_the_driver_lets_go),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
