/* The backend `hip`, with its rules for hardware, on HIP 7.2. softgpu is preloaded to stand in for the card, and
 * hipshake isn't told so. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "softgpu/settings.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <unistd.h>

#define ON_CARD " --backend hip --runtime hip-7.2 --env %s "
#define ON_SOFT " --backend soft --runtime hip-7.2 "
#define PRELOAD "LD_PRELOAD=" TEST_HELPERS_DIR "/" SOFTGPU_LIBRARY

/* Neither injection hits the capability probe, which runs alone and launches fewer than 100 kernels. */
#define FIRST_STREAM_FAULT "fault,at=queue-create,min-procs=2"
#define LATE_RESET "reset,at=dispatch,after=100"

#define HEADER "hipshake 1\n"
#define USE "d = malloc size=4KiB\nfill addr=d size=4KiB\ncheck addr=d size=4KiB\n"
#define MANY_KERNELS HEADER "d = malloc size=8\nrepeat 200\nfill addr=d size=8\nstream_sync\nend\n"
#define BESIDE(first, second)                                                                                          \
    HEADER "process 0\n" first "barrier ready\nbarrier done\nprocess 1\nbarrier ready\n" second "barrier done\n"

static int set_up(void **state) {
    char options[400];
    TEXT_SET(options, SOFTGPU_ASAN_OPTION ":%s", getenv("ASAN_OPTIONS") ?: "");
    setenv("ASAN_OPTIONS", options, 1);
    unsetenv("HIP_SKIP_ABORT_ON_GPU_ERROR");
    unsetenv("AMD_COMGR_CACHE");
    return command_set_up(state) || symlink(release_library(&releases[RELEASE_7_2]), "hip-7.2") ||
           symlink(GUEST, "guest");
}

static void new_card(const char *shape, const char *injection) {
    char ledger[PATH_MAX];
    write_file("ledger", "");
    assert_non_null(realpath("ledger", ledger));
    setenv(SOFTGPU_SHARED_VARIABLE, ledger, 1);
    setenv(SOFTGPU_SHAPE_VARIABLE, shape, 1);
    setenv(SOFTGPU_INJECT_VARIABLE, injection, 1);
}

static int run(const char *words) {
    return command_run(words, PRELOAD);
}

static void expect_fault_with_address(void) {
    uint64_t address;
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
    assert_contains(finding_text(0, "signature"), "page-not-present");
    assert_true(json_get_address(finding_at(0), "address", &address));
    assert_int_equal(address, SOFTGPU_NO_ADDRESS);
    assert_int_equal(summary_count("endings", "harness_error"), 0);
    assert_null(json_object_get(result.summary, "stopped"));
}

TEST(a_fault_in_the_first_stream_is_one_finding_with_its_address_and_the_run_goes_on) {
    static const char *const commands[] = {"replay --out run --runs 2 a.prog" ON_CARD,
                                           "replay --out run --runs 2 a.prog --inject " FIRST_STREAM_FAULT ON_SOFT};
    write_file("a.prog", BESIDE("device_count\n", "stream_create\n" USE));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        new_card("", FIRST_STREAM_FAULT);
        assert_int_equal(run(commands[i]), 1);
        expect_fault_with_address();
        assert_int_equal(json_get_count(json_object_get(finding_at(0), "in_flight"), "stream_create"), 2);
        assert_contains(finding_file(0, "stderr"), "Assertion");
    }
}

TEST(a_commands_fault_keeps_its_address_and_the_summary_names_the_settings_that_hipshake_made) {
    new_card("", "");
    assert_int_equal(run("soak --out run --workers 1 --runs 1" ON_CARD "-- env " SOFTGPU_INJECT_VARIABLE
                         "=fault,at=queue-create ./guest work"),
                     1);
    expect_fault_with_address();
    assert_contains(text_string(&result.out), "for your command: HIP_SKIP_ABORT_ON_GPU_ERROR=0, RLIMIT_CORE=0");
}

static const char *runtime_text(const char *key) {
    return json_get_text(json_object_get(result.summary, "runtime"), key);
}

/* With no --runtime, hipshake probes the HIP in ROCM_PATH, and the command loads what it would alone. */
static int soak_script(const char *script) {
    write_file("job.sh", script);
    new_card("", "");
    return run("soak --out run --workers 1 --runs 1 --backend hip --env %s -- sh -e job.sh");
}

#define WITH_PROBED_HIP "LD_LIBRARY_PATH=$ROCM_PATH ./guest work\n"
#define WITH_OWN_HIP "LD_LIBRARY_PATH=wheel:$ROCM_PATH ./guest work\n"

TEST(the_summary_names_the_hip_that_a_command_really_loaded) {
    char probed[PATH_MAX], own[PATH_MAX], probed_hash[64];
    struct text library = {0};
    struct error error;
    assert_non_null(realpath(release_library(&releases[RELEASE_6_3]), probed));
    assert_true(file_read(probed, SIZE_MAX, &library, &error));
    text_print(&library, "another build");
    assert_true(file_make_folder("wheel", &error) &&
                file_write("wheel/libamdhip64.so.6", library.bytes, library.length, &error));
    text_free(&library);
    assert_non_null(realpath("wheel/libamdhip64.so.6", own));

    assert_int_equal(soak_script(WITH_PROBED_HIP), 0);
    assert_string_equal(runtime_text("path"), probed);
    assert_contains(runtime_text("version"), "HIP 6.3.");
    TEXT_SET(probed_hash, "%s", runtime_text("xxh128"));

    assert_int_equal(soak_script(WITH_OWN_HIP), 0);
    assert_string_equal(runtime_text("path"), own);
    assert_contains(text_string(&result.out), "hip: the command's own libamdhip64.so.6");
    assert_int_equal(strlen(runtime_text("xxh128")), 32);
    assert_string_not_equal(runtime_text("xxh128"), probed_hash);

    assert_int_equal(soak_script(WITH_OWN_HIP WITH_PROBED_HIP), 0);
    assert_string_equal(runtime_text("path"), "");
    assert_contains(runtime_text("version"), "several runtimes");

    assert_passed_with_no_gpu(soak_script("true\n"));
    assert_string_equal(runtime_text("path"), "");
    assert_contains(runtime_text("version"), "an unknown runtime");
}

TEST(a_reset_stops_the_run_whether_rocr_reports_it_or_only_a_status_shows_it) {
    write_file("a.prog", MANY_KERNELS);
    new_card("", LATE_RESET);
    assert_int_equal(run("replay --out run --start warm --runs 5 a.prog" ON_CARD), 1);
    assert_string_equal(finding_text(0, "kind"), "gpu-hang");
    assert_contains(json_get_text(result.summary, "stopped"), "a hang on a real GPU");
    assert_int_equal(summary_count("starts", NULL), 1);

    new_card("", LATE_RESET);
    assert_int_equal(run("replay --out run --start warm --runs 5 a.prog --env HIP_SKIP_ABORT_ON_GPU_ERROR=1" ON_CARD),
                     1);
    assert_contains(json_get_text(result.summary, "stopped"), "a reset of a real GPU");
    assert_int_equal(summary_count("starts", NULL), 1);
}

TEST(a_reset_stops_the_capability_probe_conform_and_a_fuzzer) {
    new_card("", "reset,at=dispatch");
    assert_int_equal(run("soak --out run --runs 1" ON_CARD), 1);
    assert_contains(text_string(&result.err), "stopped after a hang on a real GPU");

    write_file("a.prog", MANY_KERNELS);
    new_card("", LATE_RESET);
    assert_int_equal(run("conform a.prog unmap/null" ON_CARD), 1);
    assert_contains(text_string(&result.out), "0 pass, 1 fail");
    assert_contains(text_string(&result.out), "Stopped early, after a hang on a real GPU");

    new_card("", LATE_RESET);
    putenv(PRELOAD);
    int status = run("fuzz --out run --backend hip --runtime hip-7.2 --engine blind --target mixed --no-breakpoints "
                     "--known shipped --time 1m");
    unsetenv("LD_PRELOAD");
    assert_int_not_equal(status, 0);
    assert_contains(json_get_text(result.summary, "stopped"), "HW Exception by GPU");
}

static const char *detail_of(const json_t *table, size_t row) {
    const json_t *results = json_object_get(json_array_get(json_object_get(table, "cases"), row), "results");
    return json_get_text(json_array_get(results, 0), "detail");
}

TEST(conform_leaves_out_hazards_and_avoided_calls_and_keeps_to_one_gpu_unless_asked) {
    static const char *const reasons[] = {"--allow-hazards", "--allow-hazards", "--allow-hazards", "--allow-hazards",
                                          "--workers 3",     "a second GPU",    "avoids retain.ok"};
    write_file("known.txt", "avoid rule=retain.ok\n");
    write_file("retain.prog", HEADER "p = reserve size=1gran\nh = create size=1gran\n"
                                     "map addr=p size=1gran handle=h\nretain addr=p\n");
    write_file("one-gpu.prog", HEADER "# rule: gen.bad-device\nset_device device=1\n");
    write_file("hazard.prog", HEADER "# hazard: none really\n# devices: two\nset_device device=1\n");
    new_card("gpus=2", "");
    assert_int_equal(run("conform --json --workers 2 --known known.txt bugs/eight-processes bugs/first-stream "
                         "bugs/too-many-queues access/copy-to-peer import/grandchild granularity/second-device "
                         "retain.prog one-gpu.prog" ON_CARD),
                     0);
    json_t *table = json_loads(text_string(&result.out), 0, NULL);
    for (size_t row = 0; row < COUNT_OF(reasons); row++)
        assert_contains(detail_of(table, row), reasons[row]);
    json_decref(table);
    assert_contains(text_string(&result.out), "\"outcome\": \"pass\"");

    assert_int_equal(run("conform --device 0,1 --allow-hazards hazard.prog" ON_CARD), 0);
    assert_contains(text_string(&result.out), "1 pass");
}

/* A process that takes all of a card of 64 MiB but for `room`, and one that then starts beside it. */
static void write_full_card(const char *path, const char *room, const char *calls) {
    struct text fill = {0}, program = {0};
    text_print(&fill, "allow_oom\ncreate size=40MiB\nroom = create size=%s\n", room);
    for (unsigned size = 16 << 10; size >= 4; size /= 2)
        text_print(&fill, "create size=%uKiB\n", size);
    text_print(&program, BESIDE("%srelease handle=room\n", "%s"), fill.bytes, calls);
    write_file(path, program.bytes);
    text_free(&fill);
    text_free(&program);
}

TEST(a_neighbour_that_fills_the_card_gives_no_finding) {
    static const char *const commands[] = {
        "replay --out run --vram 1GiB --start warm a.prog b.prog c.prog" ON_CARD,
        "replay --out run --vram 1GiB --soft vram=64MiB a.prog b.prog c.prog" ON_SOFT};
    write_full_card("a.prog", "4KiB", "stream_create\n" USE);
    write_full_card("b.prog", "4KiB", "load_kernels\n" USE);
    write_full_card("c.prog", "2MiB", USE);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        new_card("vram=64MiB", "");
        assert_int_equal(run(commands[i]), 3);
        assert_int_equal(finding_count(), 0);
        assert_int_equal(summary_count("short_of_memory", NULL), 3);
        assert_contains(json_get_text(result.summary, "cut_short"), "fails an assertion in GpuAgent::Release");
        assert_contains(text_string(&result.out), "The GPU was short of memory");
    }
}

TEST(a_card_that_is_full_from_the_start_is_not_tested) {
    new_card("vram=4MiB", "");
    assert_int_equal(run("soak --out run --runs 1" ON_CARD), 3);
    assert_contains(text_string(&result.err), "the GPU is short of memory");
}

TEST(a_command_that_is_refused_memory_gives_no_finding) {
    new_card("", "");
    assert_int_equal(
        run("soak --out run --workers 1 --runs 1" ON_CARD "-- env " SOFTGPU_SHAPE_VARIABLE "=vram=2MiB ./guest work"),
        3);
    assert_int_equal(finding_count(), 0);
    assert_int_equal(summary_count("short_of_memory", NULL), 1);
}

TEST(an_assertion_after_an_injected_refusal_is_a_finding_that_names_its_function) {
    write_file("a.prog", HEADER "device_count\nstream_create\n");
    assert_int_equal(run("replay --out run --inject fail,at=driver,call=create-queue a.prog" ON_SOFT), 1);
    assert_contains(finding_text(0, "signature"), "injected assertion at GpuAgent::");
}

TEST(the_default_share_of_the_card_leaves_room_for_queues) {
    write_file("a.prog", HEADER "d = malloc size=60MiB\nfree addr=d\nmalloc size=63MiB\n");
    new_card("vram=256MiB", "");
    run("replay --out run a.prog" ON_CARD);
    assert_int_equal(summary_count("calls_by_op", "malloc"), 1);
    assert_int_equal(summary_count("skipped", "limit"), 1);
}

/* How long the last run's first worker spent in its second call, which creates its first stream. */
static json_int_t microseconds_in_first_stream(void) {
    json_t *worker = json_load_file("run/workers.jsonl", JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *call = json_array_get(json_object_get(worker, "calls"), 1);
    json_int_t length = json_integer_value(json_array_get(call, 3)) - json_integer_value(json_array_get(call, 2));
    json_decref(worker);
    return length;
}

TEST(workers_start_cold_and_warm_and_a_finding_is_replayed_as_it_started) {
    setenv("AMD_COMGR_CACHE_DIR", "users-cache", 1);
    write_file("a.prog", HEADER "device_count\nstream_create\np = reserve size=1gran align=1GiB\n");
    new_card("", "");
    assert_int_equal(run("replay --out run --seed 4 --runs 2 a.prog" ON_CARD), 1);
    assert_int_equal(summary_count("cold_starts", NULL), 1);
    assert_contains(text_string(&result.out),
                    "1 hit had a cold start (HIP compiled its built-in kernels), and 1 a warm one.");
    assert_contains(text_string(&result.out), "--start warm run/findings/");
    json_int_t warm = microseconds_in_first_stream();

    assert_int_equal(run("replay --out run --start cold a.prog" ON_CARD), 1);
    assert_true(microseconds_in_first_stream() > 2 * warm);
    char words[200];
    TEXT_SET(words, "emit-c run %s", finding_text(0, "id"));
    assert_int_equal(command_run_again(words, NULL), 0);
    assert_contains(text_string(&result.out), "setenv(\"AMD_COMGR_CACHE\", \"0\", 0);");
    assert_false(file_exists("users-cache"));
    unsetenv("AMD_COMGR_CACHE_DIR");
}

TEST(calls_that_can_disturb_other_users_are_made_only_on_request) {
    static const char *const ops[] = {"managed_alloc", "ipc_export", "device_reset", "stream_create_masked",
                                      "transfer_cooperative"};
    new_card("", "");
    write_file("a.prog", HEADER "m = managed_alloc size=8\n");
    assert_int_equal(run("replay --out run a.prog" ON_CARD), 2);
    assert_contains(text_string(&result.err), "add --allow managed");
    assert_int_equal(run("replay --out run --allow managed a.prog" ON_CARD), 0);
    assert_int_equal(summary_count("calls_by_op", "managed_alloc"), 1);
    assert_int_equal(run("conform managed/prefetch" ON_CARD), 3);
    assert_contains(text_string(&result.out), "add --allow managed");
    run("soak --out run --workers 2 --runs 6 --seed 1 --start warm --known shipped --ops -graphs" ON_CARD);
    assert_true(summary_count("calls", NULL) > 1000);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        assert_int_equal(summary_count("calls_by_op", ops[i]), 0);
    run("soak --out run --workers 1 --runs 1 --seed 1 --start warm --known shipped --profile managed" ON_CARD);
    assert_true(summary_count("calls_by_op", "managed_alloc") > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_in_the_first_stream_is_one_finding_with_its_address_and_the_run_goes_on),
        cmocka_unit_test(a_commands_fault_keeps_its_address_and_the_summary_names_the_settings_that_hipshake_made),
        cmocka_unit_test(the_summary_names_the_hip_that_a_command_really_loaded),
        cmocka_unit_test(a_reset_stops_the_run_whether_rocr_reports_it_or_only_a_status_shows_it),
        cmocka_unit_test(a_reset_stops_the_capability_probe_conform_and_a_fuzzer),
        cmocka_unit_test(conform_leaves_out_hazards_and_avoided_calls_and_keeps_to_one_gpu_unless_asked),
        cmocka_unit_test(a_neighbour_that_fills_the_card_gives_no_finding),
        cmocka_unit_test(a_card_that_is_full_from_the_start_is_not_tested),
        cmocka_unit_test(a_command_that_is_refused_memory_gives_no_finding),
        cmocka_unit_test(an_assertion_after_an_injected_refusal_is_a_finding_that_names_its_function),
        cmocka_unit_test(the_default_share_of_the_card_leaves_room_for_queues),
        cmocka_unit_test(workers_start_cold_and_warm_and_a_finding_is_replayed_as_it_started),
        cmocka_unit_test(calls_that_can_disturb_other_users_are_made_only_on_request),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
