/* From a log with a trace to a program, a reproducer and a bundle. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <stdlib.h>
#include <sys/stat.h>

#define FAULT(address)                                                                                                 \
    "!Memory access fault by GPU node-1 (Agent handle: 0x10) on address " address ". Reason: Unknown.;"
#define START "Initializing HSA stack.;Gfx Major/Minor/Stepping: 9/4/2;HIP Version: 7.1.123.abc, Direct Dispatch: 1;"
#define CALL(function, arguments, result) function " ( " arguments " ) ;" function ": Returned hipSuccess : " result ";"
#define MALLOC(size, address) CALL("hipMalloc", "0x7ffc00001000, " size, address)
#define WAIT "hipDeviceSynchronize (  ) ;"
#define SEGV "!Segmentation fault (core dumped);"

static struct text written;

/* A ';' ends each message, and one that starts with '!' is not the runtime's. A pid of 0 isn't printed. */
static void add(const char *prefix, int pid, const char *messages) {
    for (const char *end; (end = strchr(messages, ';')); messages = end + 1) {
        text_print(&written, "%s%s", prefix, *messages == '!' ? "" : ":3:hip.cpp :12  : 99 us: ");
        if (pid && *messages != '!')
            text_print(&written, "[pid:%d tid: 0x7f01] ", pid);
        messages += *messages == '!';
        text_print(&written, "%.*s\n", (int)(end - messages), messages);
    }
}

static void save(const char *path) {
    write_file(path, text_string(&written));
    text_free(&written);
}

static void write_log(const char *messages) {
    add("", 7, messages);
    save("job.log");
}

/* It is valid until the next call. */
static const char *read_file(const char *path) {
    static struct text text;
    struct error error;
    text_clear(&text);
    assert_true(file_read(path, SIZE_MAX, &text, &error));
    return text_string(&text);
}

static const char *import(const char *options) {
    assert_int_equal(command_run("import job.log -o job.prog %s", options), 0);
    return read_file("job.prog");
}

static void expect_refusal(const char *words, const char *message) {
    assert_int_equal(command_run(words, NULL), 2);
    assert_contains(text_string(&result.err), message);
}

/* Triages job.log into `folder`, and returns the id of its one finding. */
static const char *triage_into(const char *folder) {
    static char id[16];
    assert_int_equal(command_run("triage --out run job.log", NULL), 1);
    assert_int_equal(finding_count(), 1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    if (folder)
        assert_int_equal(rename("run", folder), 0);
    return id;
}

TEST(the_process_that_failed_is_taken_and_the_others_are_named) {
    add("", 11, START MALLOC("8", "0x7f0000000000"));
    add("", 12, START MALLOC("16", "0x7f0000000000") WAIT);
    add("", 11, MALLOC("24", "0x7f0000001000") CALL("hipCtxFoo", "", "") SEGV);
    save("job.log");
    assert_contains(import("--json"), "\nmalloc size=16\ndevice_sync  # had not returned\n");
    assert_contains(text_string(&result.out), "\"process_count\": 2");
    assert_contains(import("--pid=11"), "\nmalloc size=8\nmalloc size=24\n# hipCtxFoo is left out");
    assert_contains(text_string(&result.out), "The rest are comments: hipCtxFoo (1).");
    assert_contains(text_string(&result.out), "process 2 (pid 12): 2 calls, in lines 6 to 11 of job.log. It failed");
    expect_refusal("import job.log -o job.prog --pid 13", "no traced process has the pid 13");
}

TEST(processes_with_no_pid_are_told_apart_by_their_labels_or_their_starts) {
    add("2025-01-02T03:04:05.1234567Z 1: ", 0, START MALLOC("8", "0x7f0000000000"));
    add("2025-01-02T03:04:05.1234567Z 2: ", 0, START MALLOC("16", "0x7f0000000000") WAIT);
    add("2025-01-02T03:04:06.1234567Z 1: ", 0, WAIT FAULT("0x1000"));
    add("2025-01-02T03:04:07.1234567Z 2: ", 0, START MALLOC("32", "0x7f0000000000"));
    save("job.log");
    assert_contains(import("--json"), "\nmalloc size=8\ndevice_sync");
    assert_contains(import("--process=2"), "\nmalloc size=16\ndevice_sync");
    assert_contains(import("--process=3"), "\nmalloc size=32\n");
}

TEST(a_log_that_gives_no_program_gets_a_message_that_names_the_cause) {
    write_file("job.log", "");
    expect_refusal("import job.log -o none.prog", "the log is empty");
    write_file("job.log", "it took 5 us: fast\n");
    expect_refusal("import job.log -o none.prog", "has no trace of HIP's calls");
    write_file("job.log", ":1:rocdevice.cpp :34 : 99 us: Callback failed\n");
    expect_refusal("import job.log -o none.prog", "go up to level 1");
    write_log(START);
    expect_refusal("import job.log -o none.prog", "AMD_LOG_MASK");
    add("", 0, "Initializing HSA stack.;" START "Direct Dispatch: 1;" WAIT SEGV);
    save("job.log");
    expect_refusal("import job.log -o none.prog", "mixed with those of another process");
    assert_false(file_exists("none.prog"));
    assert_int_equal(command_run_again("emit-c run %s", triage_into(NULL)), 2);
    assert_contains(text_string(&result.err), "mixed with those of another process");
}

TEST(no_log_is_overwritten) {
    write_log(START WAIT);
    write_file("other.log", "some words\n");
    expect_refusal("import job.log -o job.log", "is the input");
    expect_refusal("import job.log -o other.log", "something other than a program");
    assert_contains(read_file("job.log"), "hipDeviceSynchronize");
}

TEST(a_finding_names_the_owner_of_its_address) {
    static const char *const cases[][2] = {
        {MALLOC("4096", "0x7f0000000000") CALL("hipFree", "0x7f0000000000", "") FAULT("0x7f0000000000"), "freed"},
        {MALLOC("4096", "0x7f0000000000") FAULT("0x7f0000000000") CALL("hipFree", "0x7f0000000000", ""), "live"},
        {MALLOC("4096", "0x7f0000000000") FAULT("0x7f0000001000"), "past-end"},
        {MALLOC("4096", "0x7f0000000000") FAULT("0x7e0000000000"), "unknown"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_log(cases[i][0]);
        triage_into(NULL);
        assert_string_equal(json_get_text(json_object_get(finding_at(0), "owner"), "class"), cases[i][1]);
    }
}

TEST(a_process_that_had_ended_lends_no_trace_to_a_later_crash) {
    write_log(START MALLOC("8", "0x7f0000000000") "!1/2 Test #1: a ....   Passed    0.1 sec;" SEGV);
    triage_into(NULL);
    assert_null(json_object_get(finding_at(0), "trace"));
}

TEST(a_long_trace_after_the_verdict_of_ctest_keeps_its_objects_and_its_end) {
    add("", 0, "!1/1 Test #1: a ....***Exception: SegFault  0.1 sec;" START MALLOC("64", "0x7f0000000000"));
    for (int i = 0; i < 30000; i++)
        add("", 0, CALL("hipMemset", "0x7f0000000000, 0, 4", ""));
    add("", 0, WAIT);
    save("job.log");
    triage_into(NULL);
    const json_t *trace = json_object_get(finding_at(0), "trace");
    assert_true(json_get_count(trace, "lost") > 0);
    assert_int_equal(json_get_count(trace, "lost") + json_get_count(trace, "calls"), 30002);
    assert_string_equal(json_get_text(trace, "release"), "HIP 7.1.123");
    assert_contains(finding_file(0, "program"), "\np1 = malloc size=64\nrepeat ");
    assert_contains(finding_file(0, "program"), "end\ndevice_sync  # had not returned\n");
    assert_contains(import("--json"), "\nrepeat 30000\n");
}

TEST(a_merged_finding_gives_a_bundle_with_c_and_the_trace_but_no_secret) {
    assert_int_equal(setenv("CI_JOB_TOKEN", "glpat-abcdefghij0123456789", 1), 0);
    add("2025-01-02T03:04:05.1234567Z ", 7,
        START "Loading glpat-abcdefghij0123456789;hipStreamCreateWithFlags ( 0x7ffc10, 1 ) ;" FAULT("0x7000"));
    save("job.log");
    const char *id = triage_into("logged");
    unsetenv("CI_JOB_TOKEN");
    assert_int_equal(command_run("merge --out run logged", NULL), 1);
    assert_contains(finding_file(0, "stderr"), "Loading <left-out:");
    assert_int_equal(command_run_again("bundle run %s -o bug.tar.gz", id), 0);
    assert_int_equal(system("tar xzf bug.tar.gz --strip-components=1"), 0); /* NOLINT(cert-env33-c) */
    assert_contains(read_file("repro.c"), "hipStreamCreateWithFlags(");
    assert_contains(read_file("ISSUE.md"), "### GPU\n\n    gfx942\n\n### ROCm Version\n\n    HIP 7.1.123\n");
    assert_contains(read_file("ISSUE.md"), "hipStreamCreateWithFlags ( 0x7ffc10, 1 )");
    assert_contains(read_file("ISSUE.md"), "It was not rerun.");
}

/* HIP 6.3.3 crashes in the last call. */
TEST(a_real_crash_goes_from_its_trace_to_a_few_calls) {
    write_file("trace.sh", "#!/bin/sh\nexec \"$@\" 2>>job.log\n");
    write_file("job.log", "");
    assert_int_equal(chmod("trace.sh", 0755), 0);
    assert_int_equal(command_replay("--env AMD_LOG_LEVEL=3 --wrap ./trace.sh",
                                    "p = malloc size=64;e = event_create;event_record event=e stream=legacy;"
                                    "stream_wait event=e"),
                     1);
    text_print(&written, "%sSegmentation fault\n", read_file("job.log"));
    save("job.log");
    const char *id = triage_into("crashed");
    assert_int_equal(command_run("replay --backend soft --out run crashed %s", id), 1);
    assert_contains(text_string(&result.out), "to judge by its kind and its call");
    assert_int_equal(command_run("compare --vary soft=peer=0,peer=1 --runs 1 --out run crashed %s", id), 0);
    assert_contains(text_string(&result.out), "1 of 1 run");
    assert_int_equal(command_run("bundle --backend soft --runs 1 -o crash.tar.gz crashed %s", id), 0);
    assert_contains(text_string(&result.out), "Fresh reruns of program.prog: 1 of 1 run");
    assert_int_equal(command_run("minimize --backend soft --time 4s -o small.prog crashed %s", id), 0);
    assert_contains(read_file("small.prog"), "stream_wait");
}

TEST(a_crash_in_another_call_is_not_taken_for_that_of_the_log) {
    write_log(START CALL("hipEventCreate", "0x7ffc10", "event:0x500") CALL("hipEventRecord", "0x500, 0x1", "")
                  CALL("hipStreamWaitEvent", "0x0, 0x500, 0", "") WAIT SEGV);
    const char *id = triage_into("other");
    assert_int_equal(command_run("replay --backend soft --out run other %s", id), 1);
    assert_contains(text_string(&result.out), "did not come back");
    assert_int_equal(command_run("minimize --backend soft --time 6s -o small.prog other %s", id), 2);
    assert_contains(text_string(&result.err), "of another kind or in another call");
}

TEST(neighbours_run_beside_a_program) {
    write_file("one.prog", "hipshake 1\nstream_create\n");
#define CROWDED "--inject fault,at=queue-create,min-procs=2 one.prog"
    assert_int_equal(command_run("replay --out run " CROWDED, NULL), 0);
    assert_int_equal(command_run("replay --out run --neighbours 3 --profile startup --runs 2 " CROWDED, NULL), 1);
    assert_int_equal(summary_count("starts", NULL), 8);
    assert_contains(finding_file(0, "program"), "\nprocess 3\n");
    assert_int_equal(command_run("minimize --neighbours 3 --profile startup --time 4s -o few.prog " CROWDED, NULL), 0);
    assert_contains(text_string(&result.out), "Before: 4 processes");
    assert_int_equal(
        command_run("compare --neighbours 3 --profile startup --vary jitter=0s,1us --runs 2 --out run " CROWDED, NULL),
        0);
    assert_contains(text_string(&result.out), "NEW ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_process_that_failed_is_taken_and_the_others_are_named),
        cmocka_unit_test(processes_with_no_pid_are_told_apart_by_their_labels_or_their_starts),
        cmocka_unit_test(a_log_that_gives_no_program_gets_a_message_that_names_the_cause),
        cmocka_unit_test(no_log_is_overwritten),
        cmocka_unit_test(a_finding_names_the_owner_of_its_address),
        cmocka_unit_test(a_process_that_had_ended_lends_no_trace_to_a_later_crash),
        cmocka_unit_test(a_long_trace_after_the_verdict_of_ctest_keeps_its_objects_and_its_end),
        cmocka_unit_test(a_merged_finding_gives_a_bundle_with_c_and_the_trace_but_no_secret),
        cmocka_unit_test(a_real_crash_goes_from_its_trace_to_a_few_calls),
        cmocka_unit_test(a_crash_in_another_call_is_not_taken_for_that_of_the_log),
        cmocka_unit_test(neighbours_run_beside_a_program),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
