#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <signal.h>

#define MAPPED "p = reserve size=2gran;h = create size=2gran;map addr=p size=2gran handle=h;"
#define OPEN MAPPED "set_access addr=p size=2gran access=rw;"

static void expect_one_finding(const char *kind, const char *signature) {
    assert_int_equal(result.status, 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), kind);
    assert_contains(finding_text(0, "signature"), signature);
}

TEST(a_whole_life_cycle_passes_and_its_data_is_checked) {
    assert_int_equal(
        command_replay("--json", OPEN "fill addr=p size=2gran seed=7;check addr=p size=2gran;unmap addr=p size=2gran"),
        0);
    assert_int_equal(summary_count("bytes_checked", NULL), 8192);
    assert_int_equal(summary_count("calls_by_op", "address_free"), 1);
    json_t *printed = json_loads(text_string(&result.out), 0, NULL);
    assert_true(json_equal(printed, result.summary));
    json_decref(printed);
}

TEST(a_crash_is_one_finding_with_its_evidence_however_often_it_occurs) {
    command_replay("--runs 4", "p = reserve size=1gran;unmap addr=p size=1gran");
    expect_one_finding("crash", "SIGSEGV in unmap (unmap.never-mapped) at libamdhip64@");
    assert_string_equal(finding_text(0, "class"), "invalid");
    assert_int_equal(json_integer_value(json_object_get(finding_at(0), "count")), 4);
    assert_contains(text_string(&result.out), "It showed in 4 of 4 trials");
    assert_contains(finding_file(0, "program"), "unmap addr=p size=1gran");
    assert_contains(finding_file(0, "journal"), "IN FLIGHT [unmap.never-mapped]    # line 3: unmap addr=p size=1gran");
    assert_contains(finding_file(0, "backtrace"), "libamdhip64.so");
    assert_contains(finding_file(0, "backtrace"), "in worker_run");
}

TEST(a_known_finding_does_not_fail_the_run) {
    const char *program = MAPPED "unmap addr=p size=2gran-1";
    command_replay("", program);
    expect_one_finding("wrong-status", "false-success in unmap (unmap.partial)");
    write_file("known.txt", finding_text(0, "id"));
    assert_int_equal(command_replay("--known known.txt", program), 0);
    assert_true(json_is_true(json_object_get(finding_at(0), "known")));
}

TEST(each_listed_defect_shows_and_its_entry_matches) {
    static const char *const defects[][3] = {
        {"unmap-several-mappings", "wrong-status", "refused-beneath in unmap"},
        {"retain-takes-no-reference", "wrong-status", "freed-early in retain"},
        {"import-leaks", "leak", "imported-handle in import"},
        {"reserve-ignores-alignment", "wrong-status", "wrong-result in reserve"},
        {"memset-across-mappings", "wrong-status", "false-failure in memset"},
        {"stream-destroy-leaks", "leak", "allocation in stream_destroy"},
    };
    for (size_t i = 0; i < COUNT_OF(defects); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, CORPUS "/defects/%s.prog", defects[i][0]);
        command_run("replay --backend soft --out run %s", path);
        expect_one_finding(defects[i][1], defects[i][2]);
        assert_string_equal(finding_text(0, "class"), "valid");
        rename("run", "last");
        TEXT_SET(path, "replay --backend soft --known %%s --out run last/%s", finding_text(0, "program"));
        assert_int_equal(command_run(path, CORPUS "/known/hip-6.3.3.txt"), 0);
        assert_int_equal(finding_count(), 1);
        file_remove_tree("last");
    }
}

TEST(each_defect_that_fuzzing_found_shows_on_its_release_alone) {
    static const struct {
        const char *program, *signature;
        int release, fixed_in; /* `fixed_in` equals `release` if no release has a fix */
    } defects[] = {
        {"mapping-copied-to-peer", "page-not-present", RELEASE_6_3, RELEASE_6_3},
        {"destroy-legacy-stream", "SIGSEGV in stream_destroy", RELEASE_6_3, RELEASE_6_3},
        {"unmap-inside-mapping-aborts", "SIGABRT in unmap", RELEASE_6_3, RELEASE_6_3},
        {"captured-empty-copy", "SIGSEGV in graph_launch", RELEASE_6_3, RELEASE_6_3},
        {"pinned-copy-on-other-device", "page-not-present", RELEASE_6_1, RELEASE_6_3},
        {"captured-memset-2d-refused", "false-failure in memset_2d_async", RELEASE_6_1, RELEASE_6_3},
        {"captured-memset-3d-lost", "device-memory in graph_launch", RELEASE_6_1, RELEASE_6_3},
        {"mem-info-null-output", "SIGSEGV in mem_info", RELEASE_5_2, RELEASE_6_0},
        {"copy-3d-zero-pitch", "false-success in copy_3d", RELEASE_5_2, RELEASE_6_0},
    };
    for (size_t i = 0; i < COUNT_OF(defects); i++) {
        if (!release_is_tested(defects[i].release))
            continue;
        char words[PATH_MAX];
        TEXT_SET(words, "replay --soft gpus=2 --out run --runtime %%s " CORPUS "/defects/%s.prog", defects[i].program);
        assert_int_equal(command_run(words, release_library(&releases[defects[i].release])), 1);
        assert_contains(finding_text(0, "signature"), defects[i].signature);
        if (defects[i].fixed_in != defects[i].release)
            assert_int_equal(command_run(words, release_library(&releases[defects[i].fixed_in])), 0);
    }
}

TEST(a_pitched_allocation_that_only_its_padding_makes_too_large_is_no_finding) {
    command_replay("--vram 100%", "device_count;malloc_pitch width=1 height=2147483647");
    assert_int_equal(finding_count(), 0);
    assert_contains(text_string(&result.err), "incomplete");
}

TEST(the_address_race_needs_reused_addresses) {
    const char *program = CORPUS "/defects/address-reuse-threads.prog";
    assert_int_equal(command_run("replay --backend soft --runs 10 --hang-after 10s --out run %s", program), 1);
    assert_int_equal(command_run("replay --soft va-reuse=0 --out run %s", program), 0);
}

TEST(a_kernel_on_freed_memory_is_a_fault_that_names_the_free) {
    const char *program = "d = malloc size=1MiB;load_kernels;b = malloc size=1;check addr=b size=1;free addr=d;check "
                          "addr=d size=1;device_sync";
    command_replay(UNMAP_ON_FREE, program);
    expect_one_finding("gpu-fault", "page-not-present");
    assert_string_equal(finding_text(0, "class"), "undefined");
    assert_contains(text_string(&result.out), "from hipMalloc at");
    assert_contains(finding_file(0, "stderr"), "Memory access fault by GPU node-");
    assert_int_equal(command_replay("--class invalid", program), 2);
    assert_contains(text_string(&result.err), "a.prog:7: check with memory that is unmapped");
    assert_int_equal(command_run_again("report --format junit run", NULL), 0);
    assert_contains(text_string(&result.out), "a.prog was refused as bad input");
}

TEST(a_hung_worker_is_unwound_where_it_waits) {
    command_replay("--inject hang,at=dispatch --hang-after 3s", "d = malloc size=8;fill addr=d size=8;stream_sync");
    expect_one_finding("hang", "injected no-return");
    assert_string_equal(finding_text(0, "op"), "stream_sync");
    assert_contains(text_string(&result.out),
                    "hipshake replay --backend soft --inject hang,at=dispatch --hang-after 3s run/findings/");
    const char *stack = strstr(finding_file(0, "backtrace"), "(the one that failed)");
    assert_true(stack && strstr(stack, "libamdhip64.so") &&
                strstr(stack, "libamdhip64.so") < strstr(stack, "in runtime_invoke"));
}

TEST(data_that_hip_6_1_copies_elsewhere_is_wrong_data) {
    if (!release_is_tested(RELEASE_6_1))
        skip();
    write_file("a.prog", "hipshake 1\np = reserve size=1gran\nh = create size=1gran\nmap addr=p size=1gran handle=h\n"
                         "set_access addr=p size=1gran access=rw\nfill addr=p size=8 seed=9\nmemset addr=p size=8 "
                         "value=1\ncheck addr=p size=8\n");
    command_run("replay --backend soft --out run a.prog --runtime %s", release_library(&releases[RELEASE_6_1]));
    expect_one_finding("wrong-data", "mapped-memory in memset");
    assert_contains(finding_text(0, "detail"), "it reads like byte 0 of the fill with seed 9");
    assert_contains(finding_text(0, "detail"), ", put there by hip");
}

TEST(what_a_runtime_lacks_is_skipped_and_said) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    write_file("a.prog", "hipshake 1\nreserve size=1gran\n");
    assert_int_equal(
        command_run("replay --backend soft --out run a.prog --runtime %s", release_library(&releases[RELEASE_6_0])), 3);
    assert_contains(text_string(&result.out), "Skipped as unsupported: VMM");
    assert_int_equal(summary_count("skipped", "unsupported"), 1);
}

TEST(threads_share_names_across_barriers_in_loops) {
    assert_int_equal(
        command_replay(
            "",
            "thread 0;d = malloc size=100;repeat 50;fill addr=d size=100;stream_sync;barrier written;barrier read;end;"
            "thread 1;s = stream_create flags=nonblocking;repeat 50;barrier written;check addr=d size=100 stream=s;"
            "stream_sync stream=s;barrier read;end"),
        0);
    assert_int_equal(summary_count("bytes_checked", NULL), 5000);
}

TEST(a_descriptor_crosses_processes) {
    command_replay(
        "", "process 0;h = create size=1gran shareable=fd;f = export handle=h;send fd=f to=1;"
            "process 1;f = receive from=0;h = import fd=f;p = reserve size=1gran;map addr=p size=1gran handle=h");
    expect_one_finding("leak", "imported-handle");
    assert_int_equal(summary_count("calls_by_op", "map"), 1);
}

TEST(a_dead_peer_releases_those_who_wait_and_that_is_no_hang) {
    assert_int_equal(command_replay("--hang-after 3s",
                                    "process 0;delay 4s;kill;barrier b;send fd=null to=1;"
                                    "process 1;barrier b;f = receive from=0;import fd=f;device_count"),
                     0);
    assert_int_equal(summary_count("endings", "killed"), 1);
    assert_int_equal(summary_count("skipped", "unbound"), 1);
}

TEST(barriers_that_can_never_open_are_bad_input) {
    assert_int_equal(command_replay("", "thread 0;barrier a;barrier b;thread 1;barrier b;barrier a"), 2);
    assert_contains(text_string(&result.err), "a.prog: every section waits for another");
}

TEST(workers_share_one_budget_and_a_killed_one_gives_its_share_back) {
    const char *options = "--soft vram=64MiB --vram 1GiB";
    assert_int_equal(command_replay(options, "process 0;malloc size=30MiB;malloc size=20MiB;barrier full;barrier done;"
                                             "process 1;barrier full;malloc size=30MiB;barrier done"),
                     3);
    assert_int_equal(summary_count("endings", "cut_short"), 1);
    assert_int_equal(command_replay(options, "process 0;malloc size=30MiB;malloc size=20MiB;kill;barrier gone;"
                                             "process 1;barrier gone;malloc size=30MiB"),
                     0);
    assert_int_equal(summary_count("endings", "finished"), 1);
}

TEST(more_checks_than_verdict_slots_are_all_read) {
    assert_int_equal(command_replay("", "d = malloc size=8;fill addr=d size=8;repeat 5000;check addr=d size=8;end"), 0);
    assert_int_equal(summary_count("bytes_checked", NULL), 40000);
}

TEST(running_out_of_descriptors_is_a_leak_only_if_the_program_gave_them_back) {
    command_descriptor_limit = 400;
    int hoarding = command_replay("", "h = create size=1gran shareable=fd;repeat 500;export handle=h;end");
    command_replay(
        "--env LD_PRELOAD=" TEST_BUILD_DIR "/tests/cli/libleaky_rocr.so",
        "h = create size=1gran shareable=fd;f = export handle=h;repeat 500;k = import fd=f;release handle=k;end");
    command_descriptor_limit = 0;
    assert_int_equal(hoarding, 3);
    expect_one_finding("leak", "descriptors");
}

TEST(a_passing_run_names_the_calls_that_were_not_judged) {
    assert_int_equal(command_replay("", "d = malloc size=8;check addr=d size=8;copy dst=d src=d+1 size=7"), 0);
    assert_contains(text_string(&result.out), "Not judged: 1 check, because the bytes were never written");
    assert_contains(text_string(&result.out), "1 worker made an undefined call");
    assert_int_equal(command_replay("--vram 1MiB", "device_count;malloc size=2MiB"), 3);
    assert_contains(text_string(&result.err), "a.prog: incomplete");
}

/* Until a worker handles fatal signals, nothing can tell who sent one. SIGSYS is the last that it takes. */
static bool handles_signals(pid_t worker) {
    char path[64];
    struct text status = {0};
    TEXT_SET(path, "/proc/%d/status", worker);
    const char *line =
        file_read(path, 1 << 16, &status, &(struct error){0}) ? strstr(text_string(&status), "SigCgt:") : NULL;
    bool handles = line && strtoull(line + strlen("SigCgt:"), NULL, 16) >> (SIGSYS - 1) & 1;
    text_free(&status);
    return handles;
}

/* The first summary is written once the capability probe is over and the program's worker has started. */
static pid_t await_worker(pid_t supervisor) {
    char path[64];
    struct error error;
    TEXT_SET(path, "/proc/%d/task/%d/children", supervisor, supervisor);
    for (int tries = 0; tries < 1200; tries++, clock_sleep(50 * MILLISECOND)) {
        struct text children = {0};
        bool running = file_exists("run/summary.txt") && file_read(path, 100, &children, &error);
        pid_t worker = running ? (pid_t)strtol(text_string(&children), NULL, 10) : 0;
        text_free(&children);
        if (worker && handles_signals(worker))
            return worker;
    }
    fail_msg("no worker started");
    return supervisor;
}

TEST(a_worker_that_somebody_else_kills_or_stops_is_neither_a_pass_nor_a_finding) {
    static const int signals[] = {SIGKILL, SIGSTOP, SIGSEGV};
    write_file("a.prog", "hipshake 1\nrepeat 1000000000000\ndevice_count\nend\n");
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        pid_t supervisor = command_start("replay --backend soft --hang-after 3s --out run a.prog", NULL);
        kill(await_worker(supervisor), signals[i]);
        assert_int_equal(command_wait(supervisor), 3);
        assert_contains(text_string(&result.err), "a.prog: interrupted");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_life_cycle_passes_and_its_data_is_checked),
        cmocka_unit_test(a_crash_is_one_finding_with_its_evidence_however_often_it_occurs),
        cmocka_unit_test(a_known_finding_does_not_fail_the_run),
        cmocka_unit_test(each_listed_defect_shows_and_its_entry_matches),
        cmocka_unit_test(each_defect_that_fuzzing_found_shows_on_its_release_alone),
        cmocka_unit_test(a_pitched_allocation_that_only_its_padding_makes_too_large_is_no_finding),
        cmocka_unit_test(the_address_race_needs_reused_addresses),
        cmocka_unit_test(a_kernel_on_freed_memory_is_a_fault_that_names_the_free),
        cmocka_unit_test(a_hung_worker_is_unwound_where_it_waits),
        cmocka_unit_test(data_that_hip_6_1_copies_elsewhere_is_wrong_data),
        cmocka_unit_test(what_a_runtime_lacks_is_skipped_and_said),
        cmocka_unit_test(threads_share_names_across_barriers_in_loops),
        cmocka_unit_test(a_descriptor_crosses_processes),
        cmocka_unit_test(a_dead_peer_releases_those_who_wait_and_that_is_no_hang),
        cmocka_unit_test(barriers_that_can_never_open_are_bad_input),
        cmocka_unit_test(workers_share_one_budget_and_a_killed_one_gives_its_share_back),
        cmocka_unit_test(more_checks_than_verdict_slots_are_all_read),
        cmocka_unit_test(running_out_of_descriptors_is_a_leak_only_if_the_program_gave_them_back),
        cmocka_unit_test(a_passing_run_names_the_calls_that_were_not_judged),
        cmocka_unit_test(a_worker_that_somebody_else_kills_or_stops_is_neither_a_pass_nor_a_finding),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
