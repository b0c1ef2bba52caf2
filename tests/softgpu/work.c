/* Queues, the copy engine and kernels. */
#include "lib/base/text.h"
#include "lib/kernels/source.h"
#include "softgpu/settings.h"
#include "tests/softgpu/gpu.h"

#define BUILTIN(name) "__amd_rocclr_" name

static hsa_signal_t submit_barrier(hsa_queue_t *queue, hsa_signal_t wait) {
    return gpu_submit(queue, &(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND, .dep_signal[4] = wait});
}

SCENARIO(a_barrier_holds_up_its_own_queue_only, NULL) {
    hsa_queue_t *queue = gpu_queue();
    hsa_signal_t gate = gpu_signal(1);
    unsigned char *memory = gpu_allocate(0, PAGE);
    struct gpu_launch fill = gpu_fill(memory, 8);
    submit_barrier(queue, gate);
    hsa_signal_t filled = gpu_start_kernel(queue, &fill);
    gpu_run(gpu_fill(memory + 8, 8));
    assert_false(gpu_finishes_soon(filled));
    assert_memory_not_equal(memory, memory + 8, 8);
    hsa_signal_store_relaxed(gate, 0);
    gpu_finish(filled);
    assert_memory_equal(memory, memory + 8, 8);
}

SCENARIO(a_value_barrier_waits_for_the_masked_value, NULL) {
    hsa_amd_barrier_value_packet_t packet = {{HSA_PACKET_TYPE_VENDOR_SPECIFIC, HSA_AMD_PACKET_TYPE_BARRIER_VALUE},
                                             .signal = gpu_signal(0x10),
                                             .value = 2,
                                             .mask = 0xf,
                                             .cond = HSA_SIGNAL_CONDITION_GTE};
    hsa_signal_t done = gpu_submit(gpu_queue(), &packet);
    assert_false(gpu_finishes_soon(done));
    hsa_signal_add_relaxed(packet.signal, 2);
    gpu_finish(done);
}

SCENARIO(a_ring_wraps_around_and_a_blocked_queue_can_be_destroyed, NULL) {
    hsa_queue_t *queue = gpu_queue();
    for (int i = 0; i < 1000; i++) {
        hsa_signal_t gate = gpu_signal(i % 2);
        hsa_signal_t done = submit_barrier(queue, gate);
        hsa_signal_store_relaxed(gate, 0);
        gpu_finish(done);
        gpu_finish(gate);
    }
    assert_int_equal(hsa_queue_load_read_index_relaxed(queue), 1000);
    hsa_signal_t shut = gpu_signal(1);
    hsa_signal_t never = submit_barrier(queue, shut);
    assert_false(gpu_finishes_soon(never));
    assert_ok(hsa_queue_destroy(queue));
    assert_ok(hsa_signal_destroy(shut));
    assert_ok(hsa_signal_destroy(never));
}

/* On the copy engine, and by ROCr's own shaders. */
static void copy_and_fill(void) {
    assert_ok(hsa_init());
    char name[64] = "";
    assert_ok(hsa_agent_get_info(gpu_agent(1), HSA_AGENT_INFO_NAME, name));
    assert_contains(getenv(SOFTGPU_SHAPE_VARIABLE), name);
    unsigned char *host = memcpy(gpu_allocate(0, PAGE), "abcdefghijklmnopqrstuvwxyz012345", 33);
    unsigned char *device = gpu_allocate(1, PAGE);
    assert_ok(hsa_amd_memory_fill(device, 0x2e2e2e2e, 16));
    hsa_signal_t gate = gpu_signal(1);
    hsa_signal_t done = gpu_signal(1);
    assert_ok(hsa_amd_memory_async_copy_rect(&(hsa_pitched_ptr_t){device, 4, 12}, &(hsa_dim3_t){1, 1, 0},
                                             &(hsa_pitched_ptr_t){host, 8, 16}, &(hsa_dim3_t){2, 0, 0},
                                             &(hsa_dim3_t){2, 2, 2}, gpu_agent(1), hsaHostToDevice, 1, &gate, done));
    assert_false(gpu_finishes_soon(done));
    hsa_signal_store_relaxed(gate, 0);
    gpu_finish(done);
    assert_ok(hsa_memory_copy(device + 64, device, 24));
    assert_ok(hsa_memory_copy(device + 129, device + 64, 24));
    gpu_copy(host, device + 129, 24);
    assert_memory_equal(host, ".....cd..kl......st..01.", 24);
}

TEST(rocrs_copies_and_fills_work_on_each_target) {
    static const char *const shapes[] = {"isa=gfx90a:sramecc+:xnack-", "isa=gfx942", "isa=gfx1030", "isa=gfx1100",
                                         "isa=gfx1201"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        rig_run(copy_and_fill, (struct rig_settings){shapes[i]}, 0);
}

SCENARIO(our_kernels_agree_with_the_host_across_mappings, NULL) {
    unsigned char *range = gpu_reserve(2 * MIB);
    for (size_t i = 0; i < 2; i++)
        assert_ok(hsa_amd_vmem_map(range + i * MIB, MIB, 0, gpu_create(MIB), 0));
    gpu_set_access(range, 2 * MIB);
    uint64_t size = 2 * MIB - 11;
    unsigned char *wanted = gpu_allocate(0, 2 * MIB);
    unsigned char *found = gpu_allocate(0, 2 * MIB);
    kernel_fill_share(wanted + 5, size, GPU_TAG, GPU_ORIGIN, 0, 1);
    gpu_run(gpu_fill(range + 5, size));
    gpu_copy(found, range, 2 * MIB);
    assert_memory_equal(found, wanted, 2 * MIB);

    struct kernel_verdict *verdict = (struct kernel_verdict *)gpu_allocate(0, sizeof *verdict);
    gpu_run(gpu_check(range + 5, size, verdict));
    assert_true(verdict->ran == 1 && verdict->bad == 0);
    gpu_copy(range + MIB + 8, gpu_allocate(0, 8), 8);
    gpu_run(gpu_check(range + 5, size, verdict));
    assert_int_equal(verdict->bad, 1 + GPU_ORIGIN + MIB + 8 - 5);
    assert_int_equal(verdict->seal, verdict->bad ^ verdict->actual);
}

SCENARIO(builtin_kernels_touch_the_bytes_that_their_text_would, NULL) {
    char *target = (char *)gpu_allocate(0, PAGE);
    uint64_t to = (uint64_t)target;
    uint64_t from = (uint64_t)memcpy(gpu_allocate(0, PAGE), "abcdefghijklmnopqrstuvwxyz", 27);
    const struct {
        struct gpu_launch launch;
        const char *result;
    } cases[] = {
        {{{BUILTIN("fillBufferAligned"), 8}, {256}, {0, to, 0, 0, from, 1, 1, 3}}, "..ababab................"},
        {{{BUILTIN("fillBufferAligned"), 8}, {2}, {to, 0, 0, 0, from, 3, 0, 5}}, "abcabc.................."},
        {{{BUILTIN("fillBufferAligned"), 10}, {2}, {0, 0, to, 0, 0, from, 1, 1, to + 16, 2}},
         "....abcdabcdabcd........"},
        {{{BUILTIN("fillBufferAligned"), 6}, {2}, {to, from, 1, 4, to + 9, 2}}, "abcdabcdabcd............"},
        {{{BUILTIN("fillBufferAligned"), 6}, {2}, {to, from, 1, 2, to + 14, 3}}, "abab..abab..ab.........."},
        {{{BUILTIN("fillBufferAligned"), 7}, {2}, {to, from, 1, 4, to + 9, 2, 2}}, "abcdabcdabcd............"},
        {{{BUILTIN("copyBuffer"), 8}, {256}, {from, to, 10, 2, 4, to + 4, 256, 256}}, "abcd....ij.............."},
        {{{BUILTIN("fillBufferAligned2D"), 10}, {16, 16}, {to, 0, 0, 0, from, 1, 1, 3, 2, 8}},
         ".aaa.....aaa............"},
        {{{BUILTIN("copyBuffer"), 6}, {256}, {from, to, 1, 2, 2, 3}}, "..bcdefgh..............."},
        {{{BUILTIN("copyBuffer"), 9}, {256}, {from, to, 1, 2, 6, 2, 4, to + 6, 256}}, "..bcdefg................"},
        {{{BUILTIN("copyBuffer"), 7}, {256}, {from, to, 19, 3, 16, to + 16, 256}}, "abcdefghijklmnopqrs....."},
        {{{BUILTIN("copyBuffer"), 7}, {256}, {from, to, 10, 2, 4, to + 4, 256}}, "abcd....ij.............."},
        {{{BUILTIN("copyBufferAligned"), 6}, {256}, {from, to, 1, 2, 2, 4}}, "........efghijkl........"},
        {{{BUILTIN("copyBufferRect"), 5, 2}, {4, 4, 4}, {from, to, 3, 9, 1, 0, 4, 12, 0, 0, 2, 2, 2, 1}},
         "bc..ef......kl..no......"},
        {{{BUILTIN("copyBufferRectAligned"), 5, 2}, {4, 4}, {from, to, 1, 0, 0, 0, 2, 0, 1, 0, 1, 2, 1, 4}},
         "....abcd....efgh........"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memset(target, '.', strlen(cases[i].result));
        gpu_run(cases[i].launch);
        assert_string_equal(target, cases[i].result);
    }
}

static struct gpu_launch doomed;

static void launch_doomed(void) {
    assert_ok(hsa_init());
    gpu_run(doomed);
}

static struct rig_child run_doomed(struct gpu_launch launch, int status) {
    doomed = launch;
    return rig_run(launch_doomed, (struct rig_settings){0}, status);
}

TEST(an_unknown_kernel_is_named_with_its_argument_count) {
    assert_string_equal(run_doomed((struct gpu_launch){{"hipshake_fill", 12}}, COULD_NOT_TEST).log,
                        SOFTGPU_UNSUPPORTED_LINE "the kernel hipshake_fill with 12 arguments\n");
}

TEST(the_message_for_an_applications_kernel_names_the_setting_that_skips_it) {
    assert_contains(run_doomed((struct gpu_launch){{"saxpy", 4}}, COULD_NOT_TEST).log,
                    SOFTGPU_UNSUPPORTED_LINE "the application's kernel saxpy. With --soft kernels=skip");
}

SCENARIO(a_skipped_kernel_completes_and_ours_still_run, "kernels=skip") {
    unsigned char *memory = gpu_allocate(0, PAGE);
    gpu_run((struct gpu_launch){{"saxpy", 14}, .words = {(uint64_t)memory, 8}});
    assert_memory_equal(memory, memory + 8, 8);
    gpu_run(gpu_fill(memory, 8));
    assert_memory_not_equal(memory, memory + 8, 8);
}

TEST(a_built_in_kernel_that_softgpu_lacks_is_never_skipped) {
    doomed = (struct gpu_launch){{BUILTIN("copyImage"), 5}};
    assert_contains(rig_run(launch_doomed, (struct rig_settings){"kernels=skip"}, COULD_NOT_TEST).log,
                    SOFTGPU_UNSUPPORTED_LINE "the kernel " BUILTIN("copyImage"));
}

TEST(a_grid_that_differs_from_the_item_count_is_an_error) {
    struct gpu_launch launch = gpu_fill(NULL, 0);
    launch.grid[0] = 256;
    assert_contains(run_doomed(launch, COULD_NOT_TEST).log, SOFTGPU_ERROR_LINE "a kernel that expects 512");
}

TEST(a_verdict_in_pageable_memory_is_a_fault) {
    static struct kernel_verdict verdict;
    assert_contains(run_doomed(gpu_check(NULL, 0, &verdict), ABORTED).log, NOT_PRESENT);
}

enum flaw { NO_DIMENSIONS, HUGE_GROUP_SEGMENT, NO_CODE, HUGE_GROUP, UNKNOWN_TYPE, FLAWS };
static enum flaw flaw;

static void submit_flawed_packet(void) {
    assert_ok(hsa_init());
    struct gpu_launch fill = gpu_fill(NULL, 0);
    hsa_kernel_dispatch_packet_t packet = gpu_packet(&fill);
    packet.setup = flaw == NO_DIMENSIONS ? 0 : packet.setup;
    packet.group_segment_size = flaw == HUGE_GROUP_SEGMENT ? MIB : 0;
    packet.kernel_object = flaw == NO_CODE ? 0 : packet.kernel_object;
    packet.workgroup_size_y = flaw == HUGE_GROUP ? 8 : 1;
    packet.header = flaw == UNKNOWN_TYPE ? 9 : packet.header;
    gpu_finish(gpu_submit(gpu_queue(), &packet));
}

TEST(a_flawed_packet_is_an_error_of_its_queue) {
    static const hsa_status_t statuses[FLAWS] = {[NO_DIMENSIONS] = HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
                                                 [HUGE_GROUP_SEGMENT] = HSA_STATUS_ERROR_INVALID_ALLOCATION,
                                                 [NO_CODE] = HSA_STATUS_ERROR_INVALID_CODE_OBJECT,
                                                 [HUGE_GROUP] = HSA_STATUS_ERROR_INVALID_ARGUMENT,
                                                 [UNKNOWN_TYPE] = HSA_STATUS_ERROR_INVALID_PACKET_FORMAT};
    for (flaw = 0; flaw < FLAWS; flaw++) {
        char line[32];
        TEXT_SET(line, "queue error %#x\n", statuses[flaw]);
        assert_contains(rig_run(submit_flawed_packet, (struct rig_settings){0}, ABORTED).log, line);
    }
}

SCENARIO(a_long_kernel_holds_up_its_own_queue_only, NULL) {
    hsa_signal_t spun = gpu_start_kernel(gpu_queue(), &(struct gpu_launch){{"hipshake_spin", 1}, {1}, {UINT64_MAX}});
    gpu_run(gpu_fill(gpu_allocate(0, PAGE), 8));
    assert_false(gpu_finishes_soon(spun));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_barrier_holds_up_its_own_queue_only),
        cmocka_unit_test(a_value_barrier_waits_for_the_masked_value),
        cmocka_unit_test(a_ring_wraps_around_and_a_blocked_queue_can_be_destroyed),
        cmocka_unit_test(rocrs_copies_and_fills_work_on_each_target),
        cmocka_unit_test(our_kernels_agree_with_the_host_across_mappings),
        cmocka_unit_test(builtin_kernels_touch_the_bytes_that_their_text_would),
        cmocka_unit_test(an_unknown_kernel_is_named_with_its_argument_count),
        cmocka_unit_test(the_message_for_an_applications_kernel_names_the_setting_that_skips_it),
        cmocka_unit_test(a_skipped_kernel_completes_and_ours_still_run),
        cmocka_unit_test(a_built_in_kernel_that_softgpu_lacks_is_never_skipped),
        cmocka_unit_test(a_grid_that_differs_from_the_item_count_is_an_error),
        cmocka_unit_test(a_verdict_in_pageable_memory_is_a_fault),
        cmocka_unit_test(a_flawed_packet_is_an_error_of_its_queue),
        cmocka_unit_test(a_long_kernel_holds_up_its_own_queue_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
