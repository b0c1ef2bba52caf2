/* Finding the owner of a faulting address, in one run and across runs. The faults are made on softgpu. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <glob.h>
#include <inttypes.h>
#include <signal.h>

#define WARM "load_kernels;b = malloc size=1;check addr=b size=1;"
#define LAUNCH "b = malloc size=8;fill addr=b size=8;device_sync"

static const json_t *owner(void) {
    assert_int_equal(finding_count(), 1);
    return json_object_get(finding_at(0), "owner");
}

static void expect_owner(const char *class, const char *words) {
    assert_string_equal(json_get_text(owner(), "class"), class);
    assert_contains(json_get_text(owner(), "text"), words);
}

TEST(a_fault_on_freed_memory_names_the_call_that_freed_it) {
    command_replay(UNMAP_ON_FREE,
                   "d = malloc size=1MiB;" WARM "free addr=d;delay 20ms;check addr=d+8192 size=1;device_sync");
    expect_owner("freed", "1 MiB from hipMalloc at");
    assert_string_equal(json_get_text(owner(), "ended_by"), "free");
    assert_true(json_get_count(owner(), "earlier_us") >= 20000);
    assert_false(json_get_flag(finding_at(0), "injected"));
}

TEST(a_fault_in_a_reservation_says_what_was_mapped_there) {
    command_replay("", WARM
                   "p = reserve size=2gran;h = create size=1gran;map addr=p size=1gran handle=h;"
                   "set_access addr=p size=1gran access=rw;unmap addr=p size=1gran;check addr=p size=1;device_sync");
    expect_owner("reserved", "a mapping that hipMemUnmap took away");
}

TEST(an_overrun_is_just_past_its_buffer) {
    command_replay("", WARM "d = malloc size=4MiB;check addr=d+4MiB size=1;device_sync");
    expect_owner("past-end", "past the end of 4 MiB from hipMalloc");
}

#define WITH_NEIGHBOUR                                                                                                 \
    "process 0;d = malloc size=8MiB;barrier ready;barrier done;process 1;stream_sync;barrier ready;" LAUNCH            \
    ";barrier done"

TEST(a_fault_on_a_neighbours_address_names_the_neighbour_and_the_odds) {
    command_replay("--inject fault,at=dispatch,address=neighbour", WITH_NEIGHBOUR);
    expect_owner("other-worker", "8 MiB from hipMalloc");
    assert_int_equal(json_get_count(owner(), "process"), 0);
    assert_true(json_get_real(owner(), "chance") > 0 && json_get_real(owner(), "chance") < 1e-4);
    const json_t *others = json_object_get(finding_at(0), "others");
    assert_int_equal(json_array_size(others), 1);
    assert_string_equal(json_get_text(json_array_get(others, 0), "op"), "barrier");
}

TEST(an_unrelated_address_has_no_owner) {
    command_replay("--inject fault,at=dispatch,address=0x2bbced3c0000", WITH_NEIGHBOUR);
    expect_owner("unknown", "nor in that of 1 other");
    command_replay("--inject fault,at=dispatch,address=16", WITH_NEIGHBOUR);
    expect_owner("null", "null pointer");
}

TEST(a_reset_that_hits_every_worker_is_one_incident) {
    command_replay(
        "--inject reset,at=copy",
        "process 0;d = malloc size=8;h = host_alloc size=8;fill addr=d size=8;stream_sync;barrier go;copy dst=h src=d "
        "size=8;"
        "process 1;d = malloc size=8;fill addr=d size=8;barrier go;repeat 100000;fill addr=d size=8;stream_sync;end;"
        "process 2;d = malloc size=8;fill addr=d size=8;barrier go;repeat 100000;fill addr=d size=8;stream_sync;end");
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), "gpu-hang");
    assert_true(json_get_flag(finding_at(0), "injected"));
    assert_int_equal(json_get_count(finding_at(0), "count"), 1);
    assert_int_equal(json_get_count(finding_at(0), "workers_hit"), 3);
    assert_int_equal(json_array_size(json_object_get(result.summary, "shared_incidents")), 1);
}

/* The address comes from HIP's own trace, so that the test doesn't rely on hipshake for it. */
static uint64_t traced_address(void) {
    uint64_t address = 0;
    glob_t files = {0};
    glob("trace*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct text trace = {0};
        file_read(files.gl_pathv[i], SIZE_MAX, &trace, &(struct error){0});
        const char *call = strstr(text_string(&trace), ", 7654321 )");
        const char *returned = call ? strstr(call, "hipMalloc: Returned hipSuccess : ") : NULL;
        if (returned && strchr(returned, '\n'))
            address = strtoull(strstr(returned, "0x"), NULL, 16);
        text_free(&trace);
    }
    globfree(&files);
    return address;
}

static void fault_at(uint64_t address, const char *folder) {
    char options[100];
    TEXT_SET(options, "--inject fault,at=dispatch,address=%#" PRIx64, address);
    assert_int_equal(command_replay(options, LAUNCH), 1);
    expect_owner("unknown", "not in any memory that this worker held");
    assert_int_equal(rename("run", folder), 0);
}

TEST(a_merge_finds_the_owner_of_an_address_in_a_run_from_another_pid_namespace) {
    command_in_namespace = system("unshare -Urpf --mount-proc true") == 0;
    if (!command_in_namespace)
        print_message("This machine allows no PID namespace, so these runs share one.\n");
    write_file("holder.prog", "hipshake 1\nd = malloc size=7654321\nrepeat 4000\ndelay 50ms\nend\n");
    setenv("AMD_LOG_LEVEL", "3", 1);
    setenv("AMD_LOG_LEVEL_FILE", "trace", 1);
    pid_t holder = command_start("replay --backend soft --out holder holder.prog", NULL);
    unsetenv("AMD_LOG_LEVEL");
    unsetenv("AMD_LOG_LEVEL_FILE");
    uint64_t address;
    for (int tries = 0; !(address = traced_address()) && tries < 2000; tries++)
        clock_sleep(50 * MILLISECOND);
    assert_true(address);
    fault_at(address + 0x100000, "victim");
    fault_at(address - (UINT64_C(6) << 40), "stranger");
    kill(-holder, SIGTERM);
    command_wait(holder);

    assert_int_equal(command_run("merge --out run victim holder", NULL), 1);
    expect_owner("other-worker", "7.3 MiB from hipMalloc");
    assert_string_equal(json_get_text(owner(), "run"),
                        json_get_text(json_array_get(json_object_get(result.summary, "runs"), 0), "id"));
    assert_int_equal(json_array_size(json_object_get(finding_at(0), "others")), 1);
    assert_contains(finding_file(0, "timeline"), json_get_text(owner(), "run"));
    assert_int_equal(command_run("merge --out run stranger holder", NULL), 1);
    expect_owner("unknown", "nor in that of 1 other");

    /* The same addresses mean nothing after a reboot, or on another GPU. */
    command_edit_summary("holder", "\"boot_id\": \"", "\"boot_id\": \"0");
    command_run("merge --out run victim holder", NULL);
    expect_owner("unknown", "not in any memory that this worker held.");
    command_edit_summary("holder", "\"boot_id\": \"0", "\"boot_id\": \"");
    command_edit_summary("holder", "\"pci\": \"0000", "\"pci\": \"0001");
    command_run("merge --out run victim holder", NULL);
    expect_owner("unknown", "not in any memory that this worker held.");
    command_in_namespace = false;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_on_freed_memory_names_the_call_that_freed_it),
        cmocka_unit_test(a_fault_in_a_reservation_says_what_was_mapped_there),
        cmocka_unit_test(an_overrun_is_just_past_its_buffer),
        cmocka_unit_test(a_fault_on_a_neighbours_address_names_the_neighbour_and_the_odds),
        cmocka_unit_test(an_unrelated_address_has_no_owner),
        cmocka_unit_test(a_reset_that_hits_every_worker_is_one_incident),
        cmocka_unit_test(a_merge_finds_the_owner_of_an_address_in_a_run_from_another_pid_namespace),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
