#include "base/text.h"
#include "tests/softgpu/gpu.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BAD_ARGUMENT = HSA_STATUS_ERROR_INVALID_ARGUMENT,
    BAD_ALLOCATION = HSA_STATUS_ERROR_INVALID_ALLOCATION,
    NO_RESOURCES = HSA_STATUS_ERROR_OUT_OF_RESOURCES,
    RO = HSA_ACCESS_PERMISSION_RO,
    RW = HSA_ACCESS_PERMISSION_RW,
};

SCENARIO(a_map_needs_a_vacant_reserved_range_and_a_live_handle, NULL) {
    unsigned char *range = gpu_reserve(4 * PAGE);
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(2 * PAGE);
    assert_int_equal(hsa_amd_vmem_map(range + 3 * PAGE, 2 * PAGE, 0, handle, 0), BAD_ARGUMENT);
    assert_int_equal(hsa_amd_vmem_map(range, SIZE_MAX, 0, handle, 0), BAD_ARGUMENT);
    assert_int_equal(hsa_amd_vmem_map(range, 3 * PAGE, 0, handle, 0), NO_RESOURCES);
    assert_ok(hsa_amd_vmem_map(range + PAGE, 2 * PAGE, 0, handle, 0));
    assert_int_equal(hsa_amd_vmem_map(range, 2 * PAGE, 0, handle, 0), BAD_ARGUMENT);
    assert_int_equal(hsa_amd_vmem_map(range + 2 * PAGE, PAGE, 0, handle, 0), BAD_ARGUMENT);
    hsa_amd_vmem_alloc_handle_t stale = gpu_create(PAGE);
    assert_ok(hsa_amd_vmem_handle_release(stale));
    assert_int_equal(hsa_amd_vmem_map(range, PAGE, 0, stale, 0), BAD_ARGUMENT);
    assert_false(softgpu_observer.is_mapped((uint64_t)range));
    assert_true(softgpu_observer.is_mapped((uint64_t)range + 3 * PAGE - 1));
}

SCENARIO(unmap_and_address_free_need_the_exact_range, NULL) {
    unsigned char *range = gpu_map(gpu_create(2 * PAGE), 2 * PAGE, RW);
    assert_int_equal(hsa_amd_vmem_unmap(range + PAGE, PAGE), BAD_ALLOCATION);
    assert_int_equal(hsa_amd_vmem_unmap(range, PAGE), BAD_ARGUMENT);
    assert_int_equal(hsa_amd_vmem_address_free(range, 2 * PAGE), HSA_STATUS_ERROR_RESOURCE_FREE);
    assert_ok(hsa_amd_vmem_unmap(range, 2 * PAGE));
    assert_int_equal(hsa_amd_vmem_unmap(range, 2 * PAGE), BAD_ALLOCATION);
    assert_int_equal(hsa_amd_vmem_address_free(range + PAGE, PAGE), BAD_ALLOCATION);
    assert_int_equal(hsa_amd_vmem_address_free(range, PAGE), BAD_ARGUMENT);
    assert_ok(hsa_amd_vmem_address_free(range, 2 * PAGE));
    assert_int_equal(hsa_amd_vmem_address_free(range, 2 * PAGE), BAD_ALLOCATION);
}

static hsa_access_permission_t rights_at(void *address, unsigned agent) {
    hsa_access_permission_t rights = 0;
    assert_ok(hsa_amd_vmem_get_access(address, &rights, gpu_agent(agent)));
    return rights;
}

SCENARIO(access_is_set_on_whole_mappings_that_tile_the_range, "gpus=2") {
    unsigned char *range = gpu_reserve(6 * PAGE);
    for (size_t i = 0; i < 2; i++)
        assert_ok(hsa_amd_vmem_map(range + 2 * i * PAGE, 2 * PAGE, 0, gpu_create(2 * PAGE), 0));
    assert_int_equal(gpu_set_access(range, 7 * PAGE, RW), BAD_ARGUMENT);
    assert_int_equal(gpu_set_access(range, 5 * PAGE, RW), BAD_ALLOCATION);
    assert_int_equal(gpu_set_access(range + PAGE, PAGE, RW), BAD_ALLOCATION);
    assert_int_equal(rights_at(range, 1), HSA_ACCESS_PERMISSION_NONE);
    assert_ok(gpu_set_access(range, 2 * PAGE + 1, RO));
    assert_int_equal(rights_at(range + 4 * PAGE, 1), RO);
    assert_int_equal(rights_at(range, 2), HSA_ACCESS_PERMISSION_NONE);
    assert_int_equal(hsa_amd_vmem_get_access(range + 4 * PAGE + 1, &(uint32_t){0}, gpu_agent(1)), BAD_ALLOCATION);
}

SCENARIO(released_memory_lasts_until_its_last_unmap, "vram=1MiB") {
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(MIB);
    unsigned char *first = gpu_map(handle, MIB, RW);
    unsigned char *second = gpu_map(handle, MIB, RO);
    assert_ok(hsa_amd_vmem_handle_release(handle));
    assert_int_equal(hsa_amd_vmem_handle_release(handle), BAD_ALLOCATION);
    unsigned char *host = memcpy(gpu_allocate(0, PAGE), "alias", 6);
    gpu_copy(first, host, 6);
    assert_ok(hsa_amd_vmem_unmap(first, MIB));
    gpu_copy(host + 6, second, 6);
    assert_string_equal((char *)host + 6, "alias");
    assert_int_equal(gpu_free_memory(1), 0);
    assert_ok(hsa_amd_vmem_unmap(second, MIB));
    assert_int_equal(gpu_free_memory(1), MIB);
}

SCENARIO(an_import_shares_the_bytes_and_outlives_the_original, NULL) {
    hsa_amd_vmem_alloc_handle_t original = gpu_create(PAGE);
    unsigned char *first = gpu_map(original, PAGE, RW);
    unsigned char *host = memcpy(gpu_allocate(0, PAGE), "oldnew", 7);
    gpu_copy(first, host, 3);
    int descriptor = -1;
    hsa_amd_vmem_alloc_handle_t imported = {0};
    assert_ok(hsa_amd_vmem_export_shareable_handle(&descriptor, original, 0));
    assert_ok(hsa_amd_vmem_import_shareable_handle(descriptor, &imported));
    assert_int_equal(close(descriptor), 0);
    gpu_copy(first + 3, host + 3, 4);
    assert_ok(hsa_amd_vmem_unmap(first, PAGE));
    assert_ok(hsa_amd_vmem_handle_release(original));
    gpu_copy(host + 8, gpu_map(imported, PAGE, RO), 7);
    assert_string_equal((char *)host + 8, "oldnew");
    assert_int_equal(softgpu_observer.census().imported_handles, 1);
    assert_int_equal(softgpu_observer.census().created_handles, 0);
}

SCENARIO(only_an_exported_descriptor_can_be_imported, NULL) {
    hsa_amd_vmem_alloc_handle_t handle;
    assert_int_equal(hsa_amd_vmem_import_shareable_handle(-1, &handle), BAD_ARGUMENT);
    assert_int_equal(hsa_amd_vmem_import_shareable_handle(STDERR_FILENO, &handle),
                     HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

SCENARIO(the_granularity_rules_sizes_and_addresses, "gran=2MiB") {
    hsa_amd_vmem_alloc_handle_t handle;
    assert_int_equal(hsa_amd_vmem_handle_create(gpu_pool(1), MIB, MEMORY_TYPE_PINNED, 0, &handle), BAD_ARGUMENT);
    assert_int_equal((uint64_t)gpu_reserve(PAGE) % (2 * MIB), 0);
}

SCENARIO(handles_lie_as_far_apart_as_their_sizes, NULL) {
    uint64_t first = gpu_create(3 * PAGE).handle;
    assert_true(gpu_create(PAGE).handle >= first + 3 * PAGE);
}

SCENARIO(the_observer_reports_the_first_refusal_once, NULL) {
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(PAGE);
    assert_true(softgpu_observer.handle_is_held(handle.handle));
    assert_ok(hsa_amd_vmem_handle_release(handle));
    assert_false(softgpu_observer.handle_is_held(handle.handle));
    assert_int_equal(hsa_amd_vmem_address_reserve(&(void *){NULL}, 1, 0, 0), NO_RESOURCES);
    assert_int_equal(hsa_amd_vmem_unmap(NULL, 0), BAD_ARGUMENT);
    struct softgpu_activity activity = softgpu_observer.take_activity();
    assert_string_equal(activity.refused_call, "hsa_amd_vmem_address_reserve");
    assert_int_equal(activity.refused_status, NO_RESOURCES);
    assert_int_equal(activity.created_handle, handle.handle);
    assert_false(activity.out_of_resources);
    assert_null(softgpu_observer.take_activity().refused_call);
}

static bool freed_range_comes_back(void) {
    void *first = gpu_reserve(MIB);
    void *second = NULL;
    assert_ok(hsa_amd_vmem_address_free(first, MIB));
    assert_ok(hsa_amd_vmem_address_reserve(&second, MIB, (uint64_t)first, 0));
    return first == second;
}

SCENARIO(addresses_are_reused_by_default, NULL) {
    assert_true(freed_range_comes_back());
}

SCENARIO(address_reuse_can_be_turned_off, "va-reuse=0") {
    assert_false(freed_range_comes_back());
}

SCENARIO(reservations_and_allocations_share_the_address_ceiling, "va=8MiB") {
    void *allocation = gpu_allocate(1, 5 * MIB);
    gpu_reserve(3 * MIB);
    assert_int_equal(hsa_amd_vmem_address_reserve(&(void *){NULL}, PAGE, 0, 0), NO_RESOURCES);
    assert_int_equal(hsa_amd_memory_pool_allocate(gpu_pool(1), 1, 0, &(void *){NULL}), NO_RESOURCES);
    struct softgpu_activity activity = softgpu_observer.take_activity();
    assert_true(activity.out_of_resources && !activity.refused_call);
    assert_ok(hsa_amd_memory_pool_free(allocation));
    assert_int_equal(gpu_free_memory(1), 4 * GIB);
    gpu_reserve(5 * MIB);
}

SCENARIO(recycled_memory_is_cleared_and_has_a_new_serial, NULL) {
    unsigned char *host = gpu_allocate(0, PAGE);
    unsigned char *old = gpu_allocate(1, PAGE);
    uint64_t serial = softgpu_observer.allocation_serial((uint64_t)old);
    gpu_copy(old, memset(host, 0xff, PAGE), PAGE);
    assert_ok(hsa_amd_memory_pool_free(old));
    assert_int_equal(softgpu_observer.allocation_serial((uint64_t)old), 0);
    unsigned char *fresh = gpu_allocate(1, PAGE);
    assert_true(serial && softgpu_observer.allocation_serial((uint64_t)fresh) > serial);
    assert_int_equal(softgpu_observer.census().device_allocations, 1);
    gpu_copy(host, fresh, PAGE);
    assert_memory_equal(host, (char[PAGE]){0}, PAGE);
}

SCENARIO(peer_access_can_be_turned_off, "gpus=2,peer=0") {
    assert_int_equal(hsa_amd_agents_allow_access(1, (hsa_agent_t[]){gpu_agent(1)}, NULL, gpu_allocate(2, 1)),
                     NO_RESOURCES);
}

static void touch_device_memory(void) {
    assert_ok(hsa_init());
    *(volatile unsigned char *)gpu_allocate(1, 1) = 1;
}

TEST(the_cpu_reaches_device_memory_only_with_a_large_bar) {
    rig_run(touch_device_memory, (struct rig_settings){"large-bar=1"}, 0);
    rig_run(touch_device_memory, (struct rig_settings){0}, 128 + SIGSEGV);
}

static unsigned char *pin(void *host, size_t size) {
    void *address = NULL;
    assert_ok(hsa_amd_memory_lock_to_pool(host, size, NULL, 0, gpu_pool(0), 0, &address));
    return address;
}

SCENARIO(overlapping_pins_last_until_the_last_unlock_and_leave_nothing, "va=1MiB") {
    static unsigned char host[3 * PAGE] = "_pinned";
    for (int round = 0; round < 500; round++) {
        unsigned char *small = pin(host + 1, 7);
        unsigned char *large = pin(host + 1, 2 * PAGE);
        pin(host + 1, 7);
        assert_ok(hsa_amd_memory_unlock(host + 1));
        assert_ok(hsa_amd_memory_unlock(host + 1));
        gpu_copy(large + PAGE, small, 7);
        assert_ok(hsa_amd_memory_unlock(host + 1));
    }
    assert_string_equal((char *)host + 1 + PAGE, "pinned");
    gpu_reserve(MIB);
}

/* Copies into `target`, having printed the line that this must give. */
static void expect_fault(unsigned char *target, size_t size, const unsigned char *page, const char *reason) {
    print_error("Memory access fault by GPU node-1 (Agent handle: %p) on address %p. %s", (void *)gpu_agent(1).handle,
                (const void *)page, reason);
    gpu_copy(target, gpu_allocate(0, size), size);
}

static void overrun(void) {
    unsigned char *memory = gpu_allocate(1, PAGE);
    gpu_allocate(1, PAGE);
    expect_fault(memory + 1, PAGE, memory + PAGE, NOT_PRESENT);
}

static void write_read_only(void) {
    unsigned char *memory = gpu_map(gpu_create(PAGE), PAGE, RO);
    expect_fault(memory + 9, 1, memory, "Reason: Write access to a read-only page.\n");
}

static void write_without_access(void) {
    unsigned char *memory = gpu_map(gpu_create(PAGE), PAGE, HSA_ACCESS_PERMISSION_NONE);
    expect_fault(memory, 1, memory, NOT_PRESENT);
}

static void write_to_another_gpu(void) {
    unsigned char *memory = gpu_allocate(2, PAGE);
    expect_fault(memory, 1, memory, NOT_PRESENT);
}

static void write_to_vanished_pin(void) {
    void *host = mmap((void *)(64 * MIB), PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *memory = pin(host, PAGE);
    assert_int_equal(munmap(host, PAGE), 0);
    expect_fault(memory, 1, memory, NOT_PRESENT);
}

static void (*bad_access)(void);

static void make_bad_access(void) {
    assert_ok(hsa_init());
    bad_access();
}

TEST(a_bad_access_gives_the_real_fault_line_and_aborts) {
    void (*cases[])(void) = {overrun, write_read_only, write_without_access, write_to_another_gpu,
                             write_to_vanished_pin};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bad_access = cases[i];
        struct rig_child child = rig_run(make_bad_access, (struct rig_settings){"gpus=2"}, ABORTED);
        size_t half = strlen(child.log) / 2;
        assert_true(text_starts_with(child.log + half, "Memory access fault"));
        assert_memory_equal(child.log, child.log + half, half);
    }
}

static void free_during_copy(void) {
    assert_ok(hsa_init());
    unsigned char *source = gpu_allocate(1, 64 * MIB);
    volatile unsigned char *target = memset(gpu_allocate(0, 64 * MIB), 1, 1);
    hsa_signal_t done = gpu_start_copy((void *)target, source, 64 * MIB);
    while (target[0])
        sched_yield();
    assert_ok(hsa_amd_memory_pool_free(source));
    gpu_finish(done);
}

TEST(freeing_under_a_running_copy_faults_or_completes) {
    for (int round = 0; round < 20; round++) {
        struct rig_child child = rig_start(free_during_copy, (struct rig_settings){0});
        rig_wait(&child);
        if (child.status != 0) {
            assert_int_equal(child.status, ABORTED);
            assert_contains(child.log, NOT_PRESENT);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_needs_a_vacant_reserved_range_and_a_live_handle),
        cmocka_unit_test(unmap_and_address_free_need_the_exact_range),
        cmocka_unit_test(access_is_set_on_whole_mappings_that_tile_the_range),
        cmocka_unit_test(released_memory_lasts_until_its_last_unmap),
        cmocka_unit_test(an_import_shares_the_bytes_and_outlives_the_original),
        cmocka_unit_test(only_an_exported_descriptor_can_be_imported),
        cmocka_unit_test(the_granularity_rules_sizes_and_addresses),
        cmocka_unit_test(handles_lie_as_far_apart_as_their_sizes),
        cmocka_unit_test(the_observer_reports_the_first_refusal_once),
        cmocka_unit_test(addresses_are_reused_by_default),
        cmocka_unit_test(address_reuse_can_be_turned_off),
        cmocka_unit_test(reservations_and_allocations_share_the_address_ceiling),
        cmocka_unit_test(recycled_memory_is_cleared_and_has_a_new_serial),
        cmocka_unit_test(peer_access_can_be_turned_off),
        cmocka_unit_test(the_cpu_reaches_device_memory_only_with_a_large_bar),
        cmocka_unit_test(overlapping_pins_last_until_the_last_unlock_and_leave_nothing),
        cmocka_unit_test(a_bad_access_gives_the_real_fault_line_and_aborts),
        cmocka_unit_test(freeing_under_a_running_copy_faults_or_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
