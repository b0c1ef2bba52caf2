/* Injections, and the budget that processes share. */
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/kernels/source.h"
#include "softgpu/settings.h"
#include "tests/softgpu/gpu.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static hsa_status_t try_allocation(size_t size) {
    void *address = NULL;
    hsa_status_t status = hsa_amd_memory_pool_allocate(gpu_pool(1), size, 0, &address);
    if (address)
        assert_ok(hsa_amd_memory_pool_free(address));
    return status;
}

/* ROCr cuts smaller allocations from blocks of its own, which a handle doesn't use. */
static hsa_status_t try_handle(size_t size) {
    hsa_amd_vmem_alloc_handle_t handle;
    hsa_status_t status = hsa_amd_vmem_handle_create(gpu_pool(1), size, MEMORY_TYPE_PINNED, 0, &handle);
    if (status == HSA_STATUS_SUCCESS)
        assert_ok(hsa_amd_vmem_handle_release(handle));
    return status;
}

static void create_queue(void) {
    assert_ok(hsa_init());
    gpu_queue();
    print_error("the call returned\n");
}

TEST(a_fault_at_queue_creation_fires_inside_the_call) {
    struct rig_child child = rig_run(create_queue, (struct rig_settings){.inject = "fault,at=queue-create"}, ABORTED);
    assert_true(
        text_starts_with(child.log, SOFTGPU_INJECTED_LINE "fault at queue-create\nMemory access fault by GPU node-1"));
    assert_null(strstr(child.log, "returned"));
}

SCENARIO(after_a_fault_with_then_error_the_device_is_lost_but_nothing_hangs, .inject = "fault,at=dispatch,then=error") {
    unsigned char *memory = memset(gpu_allocate(0, PAGE), 1, 8);
    gpu_run(gpu_fill(memory + 8, 8));
    rig_await_log(NOT_PRESENT);
    gpu_copy(memory + 8, memory, 8);
    assert_memory_equal(memory + 8, (char[8]){0}, 8);
    assert_int_equal(try_allocation(1), HSA_STATUS_ERROR);
    assert_int_equal(gpu_try_queue(64, &(hsa_queue_t *){NULL}), HSA_STATUS_ERROR);
    assert_false(softgpu_observer.end_call().out_of_resources);
}

SCENARIO(after_a_fault_with_then_hang_the_work_never_completes, .inject = "fault,at=copy,then=hang") {
    hsa_signal_t done = gpu_start_copy(gpu_allocate(1, 1), gpu_allocate(1, 1), 1);
    rig_await_log(NOT_PRESENT);
    assert_false(gpu_finishes_soon(done));
}

SCENARIO(a_hang_stops_only_the_step_that_it_hits, .inject = "hang,at=dispatch") {
    unsigned char *memory = gpu_allocate(1, 2);
    struct gpu_launch fill = gpu_fill(memory, 1);
    hsa_signal_t done = gpu_start_kernel(gpu_queue(), &fill);
    rig_await_log(SOFTGPU_INJECTED_LINE "hang at dispatch\n");
    gpu_copy(memory + 1, memory, 1);
    assert_false(gpu_finishes_soon(done));
}

static int differing_bits(const unsigned char *a, const unsigned char *b, size_t size) {
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += __builtin_popcount(a[i] ^ b[i]);
    return count;
}

SCENARIO(corruption_at_dispatch_flips_one_written_bit_and_spares_checks, .inject = "corrupt,at=dispatch") {
    unsigned char *found = gpu_allocate(0, PAGE);
    unsigned char *wanted = gpu_allocate(0, PAGE);
    struct kernel_verdict *verdict = (struct kernel_verdict *)gpu_allocate(0, PAGE);
    kernel_fill_share(wanted + 7, 100, GPU_TAG, GPU_ORIGIN, 0, 1);
    gpu_run(gpu_fill(found + 7, 100));
    gpu_run(gpu_check(wanted + 7, 100, verdict));
    assert_int_equal(differing_bits(found + 7, wanted + 7, 100), 1);
    assert_int_equal(differing_bits(found, wanted, PAGE), 1);
    assert_true(verdict->ran == 1 && verdict->bad == 0);
}

SCENARIO(corruption_at_copy_covers_the_engine_and_the_copy_kernels, .inject = "corrupt,at=copy") {
    unsigned char *zeros = gpu_allocate(0, PAGE);
    unsigned char *target = gpu_allocate(0, PAGE);
    gpu_copy(target, zeros, 16);
    uint64_t to = (uint64_t)target + 16;
    gpu_run((struct gpu_launch){{"__amd_rocclr_copyBuffer", 7}, {256}, {(uint64_t)zeros, to, 16, 0, 16, to + 16, 256}});
    assert_int_equal(differing_bits(target, zeros, 16), 1);
    assert_int_equal(differing_bits(target, zeros, PAGE), 2);
}

SCENARIO(an_injected_failure_looks_like_exhaustion, .inject = "fail,at=alloc") {
    assert_int_equal(try_allocation(1), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    assert_int_equal(try_handle(PAGE), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    struct softgpu_activity activity = softgpu_observer.end_call();
    assert_true(activity.out_of_resources && activity.injected && !activity.refused_call);
}

SCENARIO(a_named_driver_call_is_refused_to_rocr, .inject = "fail,at=driver,call=gem-va,after=1,times=1") {
    gpu_map(gpu_create(PAGE), PAGE);
    unsigned char *address = gpu_reserve(PAGE);
    hsa_amd_memory_access_desc_t grant = {HSA_ACCESS_PERMISSION_RW, gpu_agent(1)};
    assert_ok(hsa_amd_vmem_map(address, PAGE, 0, gpu_create(PAGE), 0));
    assert_int_equal(hsa_amd_vmem_set_access(address, PAGE, &grant, 1), HSA_STATUS_ERROR);
    struct softgpu_activity activity = softgpu_observer.end_call();
    assert_true(activity.out_of_resources && activity.injected && !activity.refused_call);
    rig_await_log(SOFTGPU_INJECTED_LINE "fail at driver\n");
    gpu_map(gpu_create(PAGE), PAGE);
}

static void run_a_kernel(void) {
    assert_ok(hsa_init());
    gpu_run(gpu_fill(gpu_allocate(0, PAGE), 8));
}

TEST(an_exception_is_an_error_of_its_queue) {
    char line[32];
    TEXT_SET(line, "queue error %#x\n", HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
    assert_contains(rig_run(run_a_kernel, (struct rig_settings){.inject = "exception,at=dispatch"}, ABORTED).log, line);
}

SCENARIO(retries_with_a_smaller_queue_share_one_draw, .inject = "fail,at=queue-create,rate=50%", .seed = "1") {
    int failures = 0;
    for (int request = 0; request < 400; request++) {
        hsa_queue_t *queue = NULL;
        for (uint32_t size = 1024; size >= 64 && gpu_try_queue(size, &queue) != HSA_STATUS_SUCCESS;)
            size /= 2;
        failures += !queue;
        if (!queue)
            continue;
        assert_int_equal(queue->size, 1024);
        assert_ok(hsa_queue_destroy(queue));
    }
    assert_in_range(failures, 160, 240);
}

static void print_draws(void) {
    assert_ok(hsa_init());
    for (int i = 0; i < 64; i++)
        print_error("%d", try_allocation(1) == HSA_STATUS_SUCCESS);
}

static struct rig_child draws(const char *seed) {
    return rig_run(print_draws, (struct rig_settings){.inject = "fail,at=alloc,rate=0.5", .seed = seed}, 0);
}

TEST(the_seed_decides_which_visits_fire) {
    assert_string_equal(draws("7").log, draws("7").log);
    assert_string_not_equal(draws("7").log, draws("8").log);
}

static struct rig_settings sharing;
static int ready[2];

static void hold_memory(void) {
    assert_ok(hsa_init());
    gpu_create(48 * MIB);
    unsigned char *memory = gpu_allocate(0, 2);
    gpu_queue();
    gpu_copy(memory + 1, memory, 1);
    assert_int_equal(write(ready[1], "", 1), 1);
    for (;; clock_sleep(MILLISECOND))
        gpu_copy(memory + 1, memory, 1);
}

/* Starts a process that holds 48 MiB and keeps copying, and then joins it on the GPU. */
static struct rig_child join_neighbour(void) {
    assert_int_equal(pipe(ready), 0);
    struct rig_child neighbour = rig_start(hold_memory, (struct rig_settings){sharing.shape, .shared = sharing.shared});
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 1);
    assert_ok(hsa_init());
    return neighbour;
}

static void kill_neighbour(struct rig_child *neighbour) {
    assert_int_equal(kill(neighbour->id, SIGKILL), 0);
    rig_wait(neighbour);
}

static void run_sharing(void (*body)(void), const char *inject) {
    static char descriptor[16];
    int file = memfd_create("shared", 0);
    TEXT_SET(descriptor, "%d", file);
    sharing = (struct rig_settings){"gpus=2,vram=64MiB", inject, .shared = descriptor};
    rig_run(body, sharing, 0);
    close(file);
}

static void outlive_a_greedy_neighbour(void) {
    struct rig_child neighbour = join_neighbour();
    uint64_t left = gpu_free_memory(1);
    assert_in_range(left, 8 * MIB, 16 * MIB);
    assert_in_range(gpu_free_memory(2), 56 * MIB, 64 * MIB);
    assert_ok(try_handle(left));
    assert_int_equal(try_handle(left + PAGE), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    assert_true(softgpu_observer.end_call().out_of_resources);
    kill_neighbour(&neighbour);
    assert_ok(try_handle(left + 48 * MIB));
}

TEST(the_budget_is_shared_and_a_killed_process_gives_its_share_back) {
    run_sharing(outlive_a_greedy_neighbour, NULL);
}

TEST(a_reset_reaches_every_process_on_that_gpu) {
    char descriptor[16];
    int file = memfd_create("shared", 0);
    TEXT_SET(descriptor, "%d", file);
    assert_int_equal(pipe(ready), 0);
    struct rig_child neighbour = rig_start(hold_memory, (struct rig_settings){.shared = descriptor});
    assert_int_equal(read(ready[0], &(char){0}, 1), 1);
    struct rig_child injected =
        rig_run(create_queue, (struct rig_settings){.inject = "reset,at=queue-create", .shared = descriptor}, ABORTED);
    rig_wait(&neighbour);
    assert_int_equal(neighbour.status, ABORTED);
    for (int i = 0; i < 2; i++) {
        assert_contains(i ? neighbour.log : injected.log,
                        SOFTGPU_INJECTED_LINE "reset at queue-create\nHW Exception by GPU");
        close(ready[i]);
    }
    close(file);
}

static void fail_only_beside_another_process(void) {
    struct rig_child neighbour = join_neighbour();
    assert_int_equal(try_allocation(1), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    kill_neighbour(&neighbour);
    assert_ok(try_allocation(1));
}

TEST(min_procs_counts_live_processes) {
    run_sharing(fail_only_beside_another_process, "fail,at=alloc,min-procs=2");
}

static void fail_just_after_a_neighbours_copy(void) {
    struct rig_child neighbour = join_neighbour();
    while (try_allocation(1) == HSA_STATUS_SUCCESS)
        clock_sleep(MILLISECOND);
    gpu_queue();
    kill_neighbour(&neighbour);
    clock_sleep(100 * MILLISECOND);
    gpu_copy(gpu_allocate(0, 1), gpu_allocate(0, 1), 1);
    assert_ok(try_allocation(1));
}

TEST(the_while_key_needs_another_process_to_have_just_passed_that_injection_point) {
    run_sharing(fail_just_after_a_neighbours_copy, "fail,at=alloc,while=copy;fail,at=queue-create,while=dispatch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_at_queue_creation_fires_inside_the_call),
        cmocka_unit_test(after_a_fault_with_then_error_the_device_is_lost_but_nothing_hangs),
        cmocka_unit_test(after_a_fault_with_then_hang_the_work_never_completes),
        cmocka_unit_test(a_hang_stops_only_the_step_that_it_hits),
        cmocka_unit_test(corruption_at_dispatch_flips_one_written_bit_and_spares_checks),
        cmocka_unit_test(corruption_at_copy_covers_the_engine_and_the_copy_kernels),
        cmocka_unit_test(an_injected_failure_looks_like_exhaustion),
        cmocka_unit_test(a_named_driver_call_is_refused_to_rocr),
        cmocka_unit_test(an_exception_is_an_error_of_its_queue),
        cmocka_unit_test(retries_with_a_smaller_queue_share_one_draw),
        cmocka_unit_test(the_seed_decides_which_visits_fire),
        cmocka_unit_test(the_budget_is_shared_and_a_killed_process_gives_its_share_back),
        cmocka_unit_test(a_reset_reaches_every_process_on_that_gpu),
        cmocka_unit_test(min_procs_counts_live_processes),
        cmocka_unit_test(the_while_key_needs_another_process_to_have_just_passed_that_injection_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
