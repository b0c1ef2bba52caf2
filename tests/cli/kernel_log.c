/* The kernel's log, as files that the test writes: softgpu has no driver. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>

#define OUR_GPU "0000:01:00.0"
#define WORKER "hipshake-worker"
#define FREED                                                                                                          \
    "d = malloc size=1MiB;load_kernels;b = malloc size=1;check addr=b size=1;free addr=d;check addr=d "                \
    "size=1;device_sync"

struct block {
    const char *stamp, *pci, *process;
    uint64_t pid, address;
};

static void append_block(struct block block) {
    struct text text = {0};
    text_print(
        &text,
        "%samdgpu %s: amdgpu: [gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:32770, for process %s pid %" PRIu64
        " thread %s pid 1)\n",
        block.stamp, block.pci, block.process, block.pid, block.process);
    text_print(&text, "%samdgpu %s: amdgpu:   in page starting at address 0x%016" PRIx64 " from client 10\n",
               block.stamp, block.pci, block.address);
    text_print(&text, "%samdgpu %s: amdgpu: GCVM_L2_PROTECTION_FAULT_STATUS:0x00801031\n", block.stamp, block.pci);
    assert_true(file_append("kernel.log", text.bytes, text.length, &(struct error){0}));
    text_free(&text);
}

static uint64_t first_workers_pid(void) {
    json_t *line = json_load_file("run/workers.jsonl", JSON_DISABLE_EOF_CHECK, NULL);
    uint64_t pid = json_get_count(line, "pid");
    json_decref(line);
    return pid;
}

/* That many seconds after the last run's end. */
static const char *uptime_stamp(double later) {
    static char stamp[40];
    TEXT_SET(stamp, "[%12.6f] ",
             (double)summary_count("clock", "uptime_us") / 1e6 + json_get_real(result.summary, "seconds") + later);
    return stamp;
}

static void set_host_pids(bool value) {
    bool is_set = json_get_flag(json_object_get(result.summary, "environment"), "host_pids");
    command_edit_summary("run", is_set ? "\"host_pids\": true" : "\"host_pids\": false",
                         value ? "\"host_pids\": true" : "\"host_pids\": false");
}

/* Leaves what was printed in result.summary. */
static void report(void) {
    assert_int_equal(command_run_again("report --json --kernel-log kernel.log run", NULL), 0);
    assert_null(json_object_get(result.summary, "kernel_log"));
    json_decref(result.summary);
    result.summary = json_loads(text_string(&result.out), 0, NULL);
    remove("kernel.log");
}

static const json_t *event_of(uint64_t pid) {
    JSON_EACH (event, json_object_get(json_object_get(result.summary, "kernel_log"), "events"))
        if (json_get_count(event, "pid") == pid)
            return event;
    fail_msg("no event has the pid %" PRIu64, pid);
    return NULL;
}

static void expect_event(uint64_t pid, const char *whose, const char *why) {
    assert_string_equal(json_get_text(event_of(pid), "whose"), whose);
    assert_contains(json_get_text(event_of(pid), "why"), why);
}

TEST(a_logged_fault_is_attributed_to_a_worker_by_pid_and_time_and_a_neighbours_is_not) {
    command_replay(UNMAP_ON_FREE, FREED);
    set_host_pids(true);
    uint64_t pid = first_workers_pid();
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, pid, 0x7f0000001000});
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, pid + 1, 0x7f0000001000});
    append_block((struct block){uptime_stamp(0), OUR_GPU, "python3", pid + 2, 0x7f0000001000});
    append_block((struct block){uptime_stamp(0), "0000:02:00.0", WORKER, pid + 3, 0x7f0000001000});
    append_block((struct block){uptime_stamp(86400), OUR_GPU, WORKER, pid, 0x7f0000001000});
    report();
    expect_event(pid, "ours", "had that pid");
    expect_event(pid + 1, "neighbour", "no worker of this run");
    expect_event(pid + 2, "neighbour", "is no worker");
    expect_event(pid + 3, "neighbour", "another GPU");
    assert_int_equal(summary_count("kernel_log", "events_outside"), 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(json_get_text(event_of(pid), "finding"), finding_text(0, "id"));
    assert_true(json_includes_text(json_object_get(finding_at(0), "symptoms"), "amdgpu-fault:tcp-read"));
}

TEST(in_a_container_a_fault_is_attributed_by_its_address_and_not_by_a_name_alone) {
    char stamp[64];
    uint64_t address;
    command_replay(UNMAP_ON_FREE, FREED);
    set_host_pids(false);
    assert_true(json_get_address(finding_at(0), "address", &address));
    time_t east =
        summary_count("clock", "unix_us") / 1000000 + (time_t)json_get_real(finding_at(0), "seconds") + 1 + 7200;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S+02:00 host kernel: ", gmtime(&east));
    append_block((struct block){stamp, OUR_GPU, WORKER, 5000001, address});
    append_block((struct block){stamp, OUR_GPU, WORKER, 5000002, address + 0x40000000});
    report();
    expect_event(5000001, "ours", "on that page");
    expect_event(5000002, "unknown", "every worker's pid");
}

TEST(a_fault_that_its_worker_never_noticed_is_a_finding) {
    assert_int_equal(command_replay("", "d = malloc size=1MiB;free addr=d"), 0);
    set_host_pids(true);
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, first_workers_pid(), 0x3bbced3c000});
    assert_int_equal(command_run_again("merge --out merged run", NULL), 0);
    assert_int_equal(command_run_again("report --kernel-log kernel.log merged", NULL), 0);
    assert_contains(text_string(&result.out), "1 new finding");
    report();
    assert_string_equal(finding_text(0, "signature"), "tcp-read");
    assert_true(json_get_flag(finding_at(0), "from_kernel_log"));
}

TEST(a_commands_fault_is_attributed_by_its_pid_and_one_under_another_name_may_be_a_childs) {
    assert_passed_with_no_gpu(command_run("soak --backend soft --workers 1 --runs 1 --out run -- sleep 0.2", NULL));
    set_host_pids(true);
    uint64_t pid = first_workers_pid();
    append_block((struct block){uptime_stamp(0), OUR_GPU, "sleep", pid, 0x3bbced3c000});
    append_block((struct block){uptime_stamp(0), OUR_GPU, "python3", 5000001, 0x7f0000001000});
    append_block((struct block){uptime_stamp(0), "0000:02:00.0", "python3", 5000002, 0x7f0000001000});
    report();
    expect_event(pid, "ours", "had that pid");
    expect_event(5000001, "unknown", "children");
    expect_event(5000002, "neighbour", "another GPU");
    assert_int_equal(finding_count(), 1);
    assert_true(json_get_flag(finding_at(0), "from_kernel_log"));
}

TEST(a_fault_is_not_attributed_to_an_unrelated_finding_of_its_worker) {
    assert_int_equal(command_replay("", "p = reserve size=1gran align=1GiB"), 1);
    set_host_pids(true);
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, first_workers_pid(), 0x3bbced3c000});
    report();
    assert_string_equal(finding_text(0, "kind"), "wrong-status");
    assert_null(json_object_get(finding_at(0), "symptoms"));
    assert_string_equal(json_get_text(event_of(first_workers_pid()), "whose"), "ours");
    assert_string_not_equal(json_get_text(event_of(first_workers_pid()), "finding"), finding_text(0, "id"));
}

TEST(a_pid_from_another_namespace_makes_no_finding) {
    command_replay("", "device_sync");
    set_host_pids(false);
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, first_workers_pid(), 0x3bbced3c000});
    report();
    expect_event(first_workers_pid(), "unknown", "every worker's pid");
    assert_int_equal(finding_count(), 0);
}

TEST(a_run_follows_the_log_from_its_end) {
    append_block((struct block){"", OUR_GPU, "earlier", 7, 0x7f0000001000});
    write_file("two.prog", "hipshake 1\nprocess 0\ndevice_sync\nprocess 1\nrepeat 4000\ndelay 50ms\nend\n");
    pid_t run = command_start("replay --backend soft --out run --kernel-log kernel.log two.prog", NULL);
    for (int tries = 0; !first_workers_pid() && tries < 10000; tries++)
        clock_sleep(10 * MILLISECOND);
    uint64_t pid = first_workers_pid();
    append_block((struct block){"", OUR_GPU, WORKER, pid, 0x3bbced3c000});
    append_block((struct block){"amdgpu: Runlist is getting oversubscribed\n", OUR_GPU, "python3", 8, 0x7f0000001000});
    kill(run, SIGTERM);
    command_wait(run);
    bool host_pids = json_get_flag(json_object_get(result.summary, "environment"), "host_pids");
    assert_int_equal(result.status, host_pids);
    const json_t *log = json_object_get(result.summary, "kernel_log");
    assert_int_equal(json_array_size(json_object_get(log, "events")), 2);
    assert_int_equal(json_get_count(json_object_get(log, "notices"), "oversubscribed"), 3);
    expect_event(pid, host_pids ? "ours" : "unknown", host_pids ? "noticed nothing" : "every worker's pid");
    expect_event(8, "neighbour", "is no worker");
    assert_contains(text_string(&result.out), "Kernel log, from kernel.log: 2 events");

    /* The same lines again add only the event from before the run, which has no time to rule it out. */
    size_t findings = finding_count();
    assert_int_equal(command_run_again("report --kernel-log kernel.log run", NULL), 0);
    assert_contains(text_string(&result.out), "Kernel log, from kernel.log: 3 events");
    assert_contains(text_string(&result.out), findings ? "1 new finding," : "0 new findings");
}

TEST(a_log_that_cannot_be_read_is_bad_input) {
    assert_int_equal(command_replay("--kernel-log missing.log", "device_sync"), 2);
    assert_false(file_exists("run"));
    command_replay("", "device_sync");
    assert_int_equal(command_run_again("report --kernel-log missing.log run", NULL), 2);
    assert_contains(text_string(&result.err), "missing.log");
    assert_int_equal(command_run_again("report --kernel-log %s run", TEST_BUILD_DIR "/hipshake"), 2);
    assert_contains(text_string(&result.err), "not plain text");
    write_file("refused.log", "dmesg: read kernel buffer failed: Operation not permitted\n");
    assert_int_equal(command_run_again("report --kernel-log refused.log run", NULL), 2);
}

TEST(a_worker_whose_line_was_dropped_gets_no_second_finding) {
    command_replay(UNMAP_ON_FREE, FREED);
    set_host_pids(true);
    uint64_t pid = first_workers_pid();
    assert_int_equal(remove("run/incidents.jsonl"), 0);
    append_block((struct block){uptime_stamp(0), OUR_GPU, WORKER, pid, 0x7f0000001000});
    report();
    expect_event(pid, "ours", "no longer lists");
    assert_int_equal(finding_count(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_whose_line_was_dropped_gets_no_second_finding),
        cmocka_unit_test(a_logged_fault_is_attributed_to_a_worker_by_pid_and_time_and_a_neighbours_is_not),
        cmocka_unit_test(in_a_container_a_fault_is_attributed_by_its_address_and_not_by_a_name_alone),
        cmocka_unit_test(a_fault_that_its_worker_never_noticed_is_a_finding),
        cmocka_unit_test(a_commands_fault_is_attributed_by_its_pid_and_one_under_another_name_may_be_a_childs),
        cmocka_unit_test(a_fault_is_not_attributed_to_an_unrelated_finding_of_its_worker),
        cmocka_unit_test(a_pid_from_another_namespace_makes_no_finding),
        cmocka_unit_test(a_run_follows_the_log_from_its_end),
        cmocka_unit_test(a_log_that_cannot_be_read_is_bad_input),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
