/* Memory, addresses and the observer, tested through ROCr without HIP. */
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "tests/softgpu/gpu.h"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static hsa_status_t try_reservation(size_t size) {
    void *address = NULL;
    hsa_status_t status = hsa_amd_vmem_address_reserve(&address, size, 0, 0);
    if (status == HSA_STATUS_SUCCESS)
        assert_ok(hsa_amd_vmem_address_free(address, size));
    return status;
}

static unsigned count_descriptors(void) {
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

SCENARIO(released_memory_lasts_until_its_last_unmap, NULL) {
    uint64_t free_at_first = gpu_free_memory(1);
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(2 * MIB);
    unsigned char *address = gpu_map(handle, 2 * MIB);
    assert_ok(hsa_amd_vmem_handle_release(handle));
    assert_int_equal(gpu_free_memory(1), free_at_first - 2 * MIB);
    assert_ok(hsa_amd_vmem_unmap(address, 2 * MIB));
    assert_int_equal(gpu_free_memory(1), free_at_first);
}

SCENARIO(memory_that_is_never_exported_holds_no_descriptor, NULL) {
    gpu_map(gpu_create(PAGE), PAGE);
    unsigned before = count_descriptors();
    for (int i = 0; i < 100; i++) {
        gpu_map(gpu_create(PAGE), PAGE);
        gpu_allocate(1, 4 * MIB);
    }
    assert_int_equal(count_descriptors(), before);
}

static int sockets[2];

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void export_and_end(void) {
    union control control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    int descriptor = -1;
    assert_ok(hsa_init());
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(PAGE);
    gpu_copy(gpu_map(handle, PAGE), memcpy(gpu_allocate(0, PAGE), "shared", 7), 7);
    assert_ok(hsa_amd_vmem_export_shareable_handle(&descriptor, handle, 0));
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = {
        .msg_iov = &(struct iovec){"", 1}, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    assert_int_equal(sendmsg(sockets[0], &message, 0), 1);
}

static void import_and_read(void) {
    union control control = {0};
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int descriptor = -1;
    hsa_amd_vmem_alloc_handle_t handle = {0};
    assert_int_equal(recvmsg(sockets[1], &message, 0), 1);
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
    assert_ok(hsa_init());
    assert_int_not_equal(hsa_amd_vmem_import_shareable_handle(memfd_create("other", 0), &handle), HSA_STATUS_SUCCESS);
    assert_ok(hsa_amd_vmem_import_shareable_handle(descriptor, &handle));
    close(descriptor);
    unsigned char *host = gpu_allocate(0, PAGE);
    gpu_copy(host, gpu_map(handle, PAGE), 7);
    assert_string_equal(host, "shared");
}

TEST(another_process_imports_the_bytes_after_the_exporter_has_ended) {
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    rig_run(export_and_end, (struct rig_settings){0}, 0);
    rig_run(import_and_read, (struct rig_settings){0}, 0);
    close(sockets[0]);
    close(sockets[1]);
}

SCENARIO(the_granularity_is_reported_and_aligns_reservations, .shape = "gran=64MiB") {
    size_t granule = 0;
    assert_ok(hsa_amd_memory_pool_get_info(gpu_pool(1), HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE, &granule));
    assert_int_equal(granule, 64 * MIB);
    assert_ok(hsa_amd_memory_pool_get_info(gpu_pool(0), HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE, &granule));
    assert_int_equal(granule, PAGE);
    for (int i = 0; i < 8; i++)
        assert_int_equal((uint64_t)gpu_reserve(64 * MIB) % (64 * MIB), 0);
}

SCENARIO(the_observer_reports_the_first_refusal_of_a_call, NULL) {
    softgpu_observer.begin_call(true);
    hsa_status_t status = hsa_amd_vmem_unmap(gpu_reserve(PAGE), PAGE);
    assert_int_not_equal(hsa_amd_vmem_address_free(&status, PAGE), HSA_STATUS_SUCCESS);
    struct softgpu_activity activity = softgpu_observer.end_call();
    assert_string_equal(activity.refused_call, "hsa_amd_vmem_unmap");
    assert_true(activity.refused_status == status && !activity.out_of_resources);
    softgpu_observer.begin_call(true);
    assert_null(softgpu_observer.end_call().refused_call);
}

SCENARIO(the_census_tells_the_programs_objects_from_hips_own, NULL) {
    gpu_map(gpu_create(2 * PAGE), 2 * PAGE);
    softgpu_observer.begin_call(true);
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(PAGE);
    unsigned char *address = gpu_map(handle, PAGE);
    uint64_t serial = softgpu_observer.end_call().created_handle;
    struct softgpu_census census = softgpu_observer.census();
    assert_memory_equal(&census, (&(struct softgpu_census){1, 1, 1, .own_reservations = 1, .own_bytes = 2 * PAGE}),
                        sizeof census);
    assert_true(softgpu_observer.is_mapped((uint64_t)address + 1) && softgpu_observer.handle_is_held(serial));
    assert_ok(hsa_amd_vmem_unmap(address, PAGE));
    assert_ok(hsa_amd_vmem_handle_release(handle));
    assert_ok(hsa_amd_vmem_address_free(address, PAGE));
    gpu_create(PAGE);
    assert_false(softgpu_observer.is_mapped((uint64_t)address) || softgpu_observer.handle_is_held(serial));
    census = softgpu_observer.census();
    assert_memory_equal(&census, (&(struct softgpu_census){.own_reservations = 1, .own_bytes = 3 * PAGE}),
                        sizeof census);
}

/* ROCr takes no notice that the driver refused. */
SCENARIO(the_census_counts_a_buffer_that_rocr_has_lost, .inject = "fail,at=driver,call=gem-close") {
    softgpu_observer.begin_call(true);
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(PAGE);
    assert_ok(hsa_amd_vmem_unmap(gpu_map(handle, PAGE), PAGE));
    assert_int_equal(softgpu_observer.census().stray_buffers, 0);
    assert_ok(hsa_amd_vmem_handle_release(handle));
    assert_int_equal(softgpu_observer.census().stray_buffers, 1);
}

static bool finish_slowly(hsa_signal_value_t value, void *is_done) {
    (void)value;
    clock_sleep(30 * MILLISECOND);
    *(_Atomic bool *)is_done = true;
    return false;
}

SCENARIO(the_census_waits_for_the_handlers_that_are_due_and_no_others, NULL) {
    static _Atomic bool due_is_done, other_is_done;
    assert_ok(hsa_amd_signal_async_handler(gpu_signal(1), HSA_SIGNAL_CONDITION_LT, 1, finish_slowly, &other_is_done));
    assert_ok(hsa_amd_signal_async_handler(gpu_signal(0), HSA_SIGNAL_CONDITION_LT, 1, finish_slowly, &due_is_done));
    softgpu_observer.census();
    assert_true(due_is_done && !other_is_done);
}

static bool an_address_comes_back(void) {
    unsigned char *first = gpu_reserve(GIB);
    assert_ok(hsa_amd_vmem_address_free(first, GIB));
    unsigned char *second = gpu_reserve(GIB);
    return second < first + GIB && first < second + GIB;
}

SCENARIO(addresses_are_reused_by_default, NULL) {
    assert_true(an_address_comes_back());
}

SCENARIO(without_reuse_no_address_comes_back_or_is_aligned_by_luck, .shape = "va-reuse=0") {
    assert_false(an_address_comes_back());
    for (uint64_t size = PAGE; size <= 2 * MIB; size *= 2)
        assert_int_equal((uint64_t)gpu_reserve(size) % (2 * size), size);
}

SCENARIO(reservations_and_allocations_share_the_address_ceiling, .shape = "va=1GiB") {
    assert_ok(try_reservation(960 * MIB));
    gpu_allocate(1, 64 * MIB);
    assert_ok(try_reservation(896 * MIB));
    gpu_create(64 * MIB);
    softgpu_observer.begin_call(true);
    assert_int_equal(try_reservation(896 * MIB), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    struct softgpu_activity activity = softgpu_observer.end_call();
    assert_true(activity.out_of_resources && !activity.refused_call);
}

SCENARIO(handles_can_be_kept_out_of_the_address_ceiling, .shape = "va=1GiB,va-shared=0") {
    gpu_create(512 * MIB);
    assert_ok(try_reservation(960 * MIB));
}

SCENARIO(recycled_memory_is_cleared_and_has_a_new_serial, NULL) {
    unsigned char *host = memset(gpu_allocate(0, PAGE), 1, 8);
    hsa_amd_vmem_alloc_handle_t handle = gpu_create(PAGE);
    unsigned char *address = gpu_map(handle, PAGE);
    gpu_copy(address, host, 8);
    assert_ok(hsa_amd_vmem_unmap(address, PAGE));
    assert_ok(hsa_amd_vmem_handle_release(handle));
    gpu_copy(host, gpu_map(gpu_create(PAGE), PAGE), 8);
    assert_memory_equal(host, (char[8]){0}, 8);

    address = gpu_allocate(1, PAGE);
    uint64_t serial = softgpu_observer.allocation_serial((uint64_t)address);
    assert_ok(hsa_amd_memory_pool_free(address));
    assert_int_equal(softgpu_observer.allocation_serial((uint64_t)address), 0);
    assert_true(serial && softgpu_observer.allocation_serial((uint64_t)gpu_allocate(1, PAGE)) > serial);
}

static bool can_reach(unsigned agent, unsigned owner) {
    hsa_amd_memory_pool_access_t access;
    assert_ok(hsa_amd_agent_memory_pool_get_info(gpu_agent(agent), gpu_pool(owner),
                                                 HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access));
    return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

SCENARIO(by_default_peers_reach_each_other_and_the_cpu_reaches_none, .shape = "gpus=2") {
    assert_true(can_reach(1, 2) && can_reach(2, 1) && !can_reach(0, 1));
}

SCENARIO(a_large_bar_opens_memory_to_the_cpu_and_not_to_peers, .shape = "gpus=2,peer=0,large-bar=1") {
    assert_true(!can_reach(1, 2) && !can_reach(2, 1) && can_reach(0, 1));
    unsigned char *host = gpu_allocate(0, PAGE);
    gpu_copy(host, memcpy(gpu_allocate(1, PAGE), "seen", 5), 5);
    assert_string_equal(host, "seen");
}

static void read_a_pinned_page_that_is_gone(void) {
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *pinned = NULL;
    assert_ok(hsa_init());
    unsigned char *host = gpu_allocate(0, PAGE);
    assert_ok(hsa_amd_memory_lock(memcpy(page, "pinned", 7), PAGE, NULL, 0, &pinned));
    gpu_copy(host, pinned, 7);
    print_error("%s %p\n", host, pinned);
    munmap(page, PAGE);
    gpu_copy(host, pinned, 7);
}

TEST(pinned_memory_faults_at_its_address_once_it_is_unmapped) {
    struct rig_child child = rig_run(read_a_pinned_page_that_is_gone, (struct rig_settings){0}, ABORTED);
    char line[200];
    assert_true(text_starts_with(child.log, "pinned 0x"));
    TEXT_SET(line, "on address %.14s. " NOT_PRESENT, child.log + strlen("pinned "));
    assert_contains(child.log, line);
}

/* The fill has begun once its first byte has changed, and takes some hundred steps more. */
static void unmap_under_a_running_kernel(void) {
    enum { SIZE = 256 << 20 };
    assert_ok(hsa_init());
    volatile unsigned char *memory = gpu_allocate(0, SIZE);
    struct gpu_launch fill = gpu_fill((void *)memory, SIZE);
    hsa_signal_t done = gpu_start_kernel(gpu_queue(), &fill);
    while (!memory[0])
        ;
    assert_ok(hsa_amd_memory_pool_free((void *)memory));
    gpu_finish(done);
}

TEST(an_unmap_lands_in_the_middle_of_a_kernel) {
    assert_contains(rig_run(unmap_under_a_running_kernel, (struct rig_settings){0}, ABORTED).log, NOT_PRESENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(released_memory_lasts_until_its_last_unmap),
        cmocka_unit_test(memory_that_is_never_exported_holds_no_descriptor),
        cmocka_unit_test(another_process_imports_the_bytes_after_the_exporter_has_ended),
        cmocka_unit_test(the_granularity_is_reported_and_aligns_reservations),
        cmocka_unit_test(the_observer_reports_the_first_refusal_of_a_call),
        cmocka_unit_test(the_census_tells_the_programs_objects_from_hips_own),
        cmocka_unit_test(the_census_counts_a_buffer_that_rocr_has_lost),
        cmocka_unit_test(the_census_waits_for_the_handlers_that_are_due_and_no_others),
        cmocka_unit_test(addresses_are_reused_by_default),
        cmocka_unit_test(without_reuse_no_address_comes_back_or_is_aligned_by_luck),
        cmocka_unit_test(reservations_and_allocations_share_the_address_ceiling),
        cmocka_unit_test(handles_can_be_kept_out_of_the_address_ceiling),
        cmocka_unit_test(recycled_memory_is_cleared_and_has_a_new_serial),
        cmocka_unit_test(by_default_peers_reach_each_other_and_the_cpu_reaches_none),
        cmocka_unit_test(a_large_bar_opens_memory_to_the_cpu_and_not_to_peers),
        cmocka_unit_test(pinned_memory_faults_at_its_address_once_it_is_unmapped),
        cmocka_unit_test(an_unmap_lands_in_the_middle_of_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
