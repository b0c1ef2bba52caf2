/* Runs that are killed, resumed, out of disk, or without their GPU. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "supervisor/campaign/backoff.h"
#include "supervisor/fuzz/corpus.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAULTS "--profile startup --inject fault,at=queue-create --workers 2 --seed 1"
#define FAULTY FAULTS " --out run"
#define ID "da79b89c801f"

static struct error error;

/* Whether the file can be read and contains `part`. A null `part` matches any contents. */
static bool holds(const char *path, const char *part) {
    struct text text = {0};
    bool has = file_read(path, SIZE_MAX, &text, &error) && (!part || strstr(text_string(&text), part));
    text_free(&text);
    return has;
}

/* Polls until the file contains `part`, so that no test depends on the speed of the machine. */
static void await(pid_t pid, const char *path, const char *part) {
    for (int tries = 0; !holds(path, part); tries++, clock_sleep(MILLISECOND))
        if (tries == 120000) {
            kill(pid, SIGKILL);
            fail_msg("%s never had '%s'", path, part);
        }
}

static pid_t start(const char *words, const char *word) {
    unlink("stderr");
    return command_start(words, word);
}

/* As a subreaper, this process inherits the workers, and would wait for ever on one that was left. */
static void kill_run(pid_t pid) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    kill(pid, SIGKILL);
    assert_int_equal(command_wait(pid), -SIGKILL);
    while (wait(NULL) > 0)
        ;
}

static size_t count_paths(const char *pattern) {
    glob_t paths = {0};
    size_t count = glob(pattern, 0, NULL, &paths) == 0 ? paths.gl_pathc : 0;
    globfree(&paths);
    return count;
}

TEST(a_run_that_is_killed_at_any_point_opens_and_has_what_it_announced) {
    static const char *const moments[][2] = {
        {"run/summary.json", NULL}, {"stderr", "Soaking"}, {"stderr", "NEW   " ID}, {"run/incidents.jsonl", "}\n{"}};
    assert_int_equal(mkdir("tmp", 0777), 0);
    setenv("TMPDIR", "tmp", 1);
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        pid_t pid = start("soak " FAULTY, NULL);
        await(pid, moments[i][0], moments[i][1]);
        kill_run(pid);
        bool announced = holds("stderr", "NEW");
        assert_int_equal(command_run_again("report run", NULL), 0);
        assert_contains(text_string(&result.out), "The run did not finish");
        if (announced)
            assert_contains(finding_file(0, "program"), "stream_create");
        int status = finding_count() ? 1 : 3;
        assert_int_equal(command_run_again("merge run --out merged", NULL), status);
        file_remove_tree("merged");
    }
    unsetenv("TMPDIR");
    assert_int_equal(rmdir("tmp"), 0);
}

TEST(a_killed_soak_is_resumed_as_it_was_and_a_live_one_is_not) {
    pid_t pid = start("soak " FAULTY, NULL);
    await(pid, "run/incidents.jsonl", "}\n{");
    assert_int_equal(command_run_again("soak --resume run", NULL), 2);
    assert_contains(text_string(&result.err), "in use by a run that is still going");
    kill_run(pid);
    json_t *before = json_incref(result.summary);
    uint64_t hits = json_get_count(finding_at(0), "count");

    assert_int_equal(command_run_again("soak --resume --out run --workers 3", NULL), 2);
    assert_contains(text_string(&result.err), "--workers was 2, and is now 3");
    assert_int_equal(command_run_again("fuzz --resume --out run", NULL), 2);
    write_file("known.txt", "avoid rule=free.used\n");
    assert_int_equal(command_run_again("soak --resume --out run --known known.txt", NULL), 2);
    assert_true(json_equal(before, result.summary));

    assert_int_equal(command_run_again("soak --resume --out run --time 200ms", NULL), 1);
    assert_true(json_agree_on(before, result.summary, "id") && json_agree_on(before, result.summary, "setup"));
    assert_true(json_get_count(finding_at(0), "count") >= hits);
    assert_int_equal(json_get_count(finding_at(0), "count"), summary_count("endings", "finding"));
    assert_true((uint64_t)summary_count("starts", NULL) > json_get_count(before, "starts"));
    assert_true((uint64_t)summary_count("resume", "seeds_used") >
                json_get_count(json_object_get(before, "resume"), "seeds_used"));
    assert_int_equal(count_paths("run/tmp-*"), 0);
    json_decref(before);
    assert_int_equal(command_run_again("soak --resume run", NULL), 2);
    assert_contains(text_string(&result.err), "has run for all of its time");
}

TEST(a_fuzzing_campaign_is_resumed_with_its_counts_and_steering) {
    pid_t pid = start("fuzz --backend soft --engine blind --no-breakpoints --seed 1 --out run", NULL);
    await(pid, "run/summary.json", "\"steered_around\": [\n");
    kill_run(pid);
    json_t *before = json_incref(json_object_get(result.summary, "fuzz"));
    size_t findings = finding_count();
    assert_int_equal(command_run_again("fuzz --resume run --no-breakpoints --time 1ms", NULL), 1);
    const json_t *fuzz = json_object_get(result.summary, "fuzz");
    assert_string_equal(json_get_text(fuzz, "engine"), "blind");
    assert_true(finding_count() >= findings && json_get_count(fuzz, "hits") >= json_get_count(before, "hits"));
    JSON_EACH (rule, json_object_get(before, "steered_around"))
        assert_true(json_includes_text(json_object_get(fuzz, "steered_around"), json_string_value(rule)));
    json_decref(before);
}

TEST(a_later_format_is_refused_by_name) {
    static const char *const commands[] = {
        "report run",        "merge run --out merged", "merge old --out run",
        "diff old run",      "replay run " ID,         "emit-c run " ID,
        "soak --resume run", "fuzz --resume run",      "bundle run " ID " -o x.tar.gz"};
    command_replay("", "device_count");
    assert_int_equal(rename("run", "old"), 0);
    command_replay("", "device_count");
    command_edit_summary("run", "\"format\": 1", "\"format\": 2");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(command_run_again(commands[i], NULL), 2);
        assert_contains(text_string(&result.err), "run/summary.json has format 2");
    }
}

/* A small file system in a namespace of its own, which another user fills once there is a finding. */
TEST(a_full_disk_stops_the_run_and_loses_nothing) {
    write_file("full.sh",
               "mkdir small && mount -t tmpfs -o size=4m none small || exit 99\n"
               "\"$1\" soak " FAULTS " --out small/run >stdout 2>stderr &\n"
               "until grep -qs NEW stderr; do kill -0 $! || exit 98; sleep 0.01; done\n"
               "cat /dev/zero >small/filler 2>/dev/null\n"
               "while kill -0 $! 2>/dev/null; do head -c 64K /dev/zero >>small/filler 2>/dev/null; sleep 0.01; done\n"
               "wait $!; status=$?; cp -r small/run run; exit $status\n");
    file_remove_tree("run");
    unlink("stderr");
    pid_t pid = fork();
    if (pid == 0) {
        execlp("unshare", "unshare", "-Urm", "bash", "full.sh", TEST_BUILD_DIR "/hipshake", NULL);
        _exit(127);
    }
    assert_int_equal(command_wait(pid), 1);
    assert_contains(text_string(&result.out), "No space left on device");
    assert_string_equal(finding_text(0, "id"), ID);
    assert_contains(finding_file(0, "program"), "stream_create");
    assert_int_equal(command_run_again("merge run --out merged-full", NULL), 1);
    assert_int_equal(command_run_again("soak --resume run --runs 1", NULL), 1);
    assert_null(json_object_get(result.summary, "stopped"));
}

TEST(a_commands_tmpdir_is_removed_when_it_ends_and_too_much_there_stops_the_run) {
    assert_passed_with_no_gpu(
        command_run("soak --backend soft --workers 1 --runs 3 --out run -- sh -c %s",
                    "cd \"$TMPDIR/..\" && set -- */left && ! test -e \"$1\" && touch \"$TMPDIR/left\""));
    assert_int_equal(command_run("soak --backend soft --workers 1 --disk 16MiB --time 2m --out run -- sh -c %s",
                                 "head -c 17M /dev/urandom >\"$TMPDIR/large\"; while true; do "
                                 "grep -qs 'stopp[e]d' run/summary.json && exit; echo; sleep 0.05; done"),
                     3);
    assert_contains(text_string(&result.err), "in the workers' TMPDIR, and --disk is 16 MiB");
}

TEST(a_gpu_that_disappears_stops_the_run_and_is_no_finding) {
    write_file("hide.sh", "test -e gone && export HIP_VISIBLE_DEVICES=-1\nexec \"$@\"\n");
    pid_t pid = start("soak --backend soft --profile startup --workers 2 --time 2m --out run --wrap %s", "sh hide.sh");
    await(pid, "run/workers.jsonl", "finished");
    write_file("gone", "");
    assert_int_equal(command_wait(pid), 3);
    assert_contains(text_string(&result.err), "the GPU is gone");
    assert_int_equal(finding_count(), 0);
}

TEST(a_soak_slows_down_while_every_start_fails) {
    pid_t pid = start("soak --backend soft --workers 2 --out run -- false", NULL);
    await(pid, "stderr", "Every worker fails at once");
    kill(pid, SIGTERM);
    assert_int_equal(command_wait(pid), 1);
    assert_true(json_get_real(result.summary, "backed_off") > 0);
}

TEST(the_pause_doubles_by_rounds_up_to_a_limit_and_ends_with_one_success) {
    struct backoff backoff = {0};
    for (int failures = 1; failures < 1000; failures++) {
        backoff_note_failure(&backoff, 16, SECOND);
        assert_int_equal(backoff_holds(&backoff, SECOND), failures >= 16);
        if (failures == 48)
            assert_int_equal(backoff.pause, 4 * BACKOFF_FIRST_PAUSE);
    }
    assert_false(backoff_holds(&backoff, SECOND + BACKOFF_LONGEST_PAUSE));
    backoff_note_success(&backoff, 3 * SECOND);
    assert_false(backoff_holds(&backoff, 3 * SECOND));
    assert_int_equal(backoff_waited(&backoff, 9 * SECOND), 2 * SECOND);
}

TEST(a_full_corpus_loses_its_oldest_programs) {
    static char program[4097];
    memset(program, '#', sizeof program - 1);
    assert_int_equal(mkdir("corpus", 0777), 0);
    for (int age = 0; age < 20; age++) {
        char path[32];
        TEXT_SET(path, "corpus/%d", age);
        write_file(path, program);
        utimensat(AT_FDCWD, path, (struct timespec[]){{1000 - age}, {1000 - age}}, 0);
    }
    uint64_t each = file_tree_size("corpus/0");
    assert_int_equal(corpus_trim("corpus", 20 * each), 0);
    assert_int_equal(corpus_trim("corpus", 16 * each), 8);
    assert_true(file_exists("corpus/11") && !file_exists("corpus/12"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_that_is_killed_at_any_point_opens_and_has_what_it_announced),
        cmocka_unit_test(a_killed_soak_is_resumed_as_it_was_and_a_live_one_is_not),
        cmocka_unit_test(a_fuzzing_campaign_is_resumed_with_its_counts_and_steering),
        cmocka_unit_test(a_later_format_is_refused_by_name),
        cmocka_unit_test(a_full_disk_stops_the_run_and_loses_nothing),
        cmocka_unit_test(a_commands_tmpdir_is_removed_when_it_ends_and_too_much_there_stops_the_run),
        cmocka_unit_test(a_gpu_that_disappears_stops_the_run_and_is_no_finding),
        cmocka_unit_test(a_soak_slows_down_while_every_start_fails),
        cmocka_unit_test(the_pause_doubles_by_rounds_up_to_a_limit_and_ends_with_one_success),
        cmocka_unit_test(a_full_corpus_loses_its_oldest_programs),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
