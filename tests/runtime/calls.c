/* Every call of the interface, with valid arguments: on each HIP release over softgpu, or, given
 * `cuda PATH-TO-LIBCUDA`, on an NVIDIA GPU. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/kernels/pattern.h"
#include "lib/kernels/source.h"
#include "softgpu/settings.h"
#include "stress/runtime/capabilities.h"
#include "tests/runtime/target_runtime.h"

#include <pthread.h>
#include <unistd.h>

#define CALL(name, ...) assert_int_equal(runtime->calls->name(runtime, __VA_ARGS__), RUNTIME_OK)

enum { SIZE = 10000, NON_BLOCKING = 1, SHAREABLE = 1, READ = 1, READ_WRITE = 3 };

static struct runtime *runtime;
static struct capabilities capabilities;

static void wait_for_device(void) {
    assert_int_equal(runtime->calls->device_sync(runtime), RUNTIME_OK);
}

static const void *kernel_image(void) {
    struct error error;
    CALL(device_properties, &capabilities.device, 0);
    const void *image = capabilities_kernel_image(target_runtime.options.backend, &capabilities, &error);
    assert_non_null(image);
    return image;
}

static void open_with_kernels(void) {
    runtime = target_runtime_open();
    CALL(load_kernels, kernel_image());
}

static struct runtime_launch pattern_at(uint64_t address, uint64_t size, uint64_t stream) {
    return (struct runtime_launch){address, size, pattern_tag((struct pattern_source){.seed = 7}), .stream = stream};
}

static struct kernel_verdict verdict_on(struct runtime_launch launch) {
    CALL(host_alloc, &launch.verdict, sizeof(struct kernel_verdict));
    *(struct kernel_verdict *)launch.verdict = (struct kernel_verdict){0};
    CALL(check, &launch);
    CALL(stream_sync, launch.stream);
    struct kernel_verdict verdict = *(struct kernel_verdict *)launch.verdict;
    CALL(host_free, launch.verdict);
    assert_int_equal(verdict.ran, 1);
    return verdict;
}

static void assert_holds_byte(uint64_t address, uint64_t size, uint8_t value) {
    assert_int_equal(verdict_on((struct runtime_launch){address, size, value}).bad, 0);
}

TEST(a_cold_start_describes_the_device_and_makes_a_stream) {
    runtime = target_runtime_open();
    int count = 0;
    uint64_t stream = 0;
    struct runtime_device device = {0};
    CALL(device_count, &count);
    CALL(device_properties, &device, 0);
    CALL(set_device, 0);
    CALL(stream_create, &stream, NON_BLOCKING, 0);
    assert_true(count > 0 && stream && device.name[0]);
    assert_in_range(device.memory, 256 * MIB, TIB);
    assert_true(text_starts_with(device.target, target_runtime.release ? "gfx" : "sm_"));
    CALL(stream_destroy, stream);
}

TEST(versions_and_statuses_have_their_names) {
    runtime = target_runtime_open();
    assert_string_equal(runtime->calls->status_name(runtime, RUNTIME_INVALID_VALUE),
                        target_runtime.release ? "hipErrorInvalidValue" : "CUDA_ERROR_INVALID_VALUE");
    int major = 0, minor = 0, patch = 0;
    CALL(version, &major, &minor, &patch);
    if (target_runtime.release)
        assert_true(major == target_runtime.release->major && minor == target_runtime.release->minor);
    else
        assert_true(major >= 10 && major < 100 && minor < 10);
}

TEST(bytes_are_set_in_their_range_alone) {
    open_with_kernels();
    uint64_t address = 0, stream = 0;
    CALL(device_alloc, &address, SIZE);
    CALL(stream_create, &stream, 0, 0);
    CALL(set_bytes, address, 0xf1, SIZE);
    CALL(set_bytes_async, address + 64, 0x02, 128, stream);
    wait_for_device();
    assert_holds_byte(address, 64, 0xf1);
    assert_holds_byte(address + 64, 128, 0x02);
    assert_holds_byte(address + 192, SIZE - 192, 0xf1);
    CALL(device_free, address);
}

/* From the host, through both device buffers, and back to the host. */
static void copy_around(const uint64_t host[3], uint64_t stream) {
    uint64_t device[2] = {0};
    CALL(device_alloc, &device[0], SIZE);
    CALL(device_alloc, &device[1], SIZE);
    const uint64_t stops[] = {host[0], host[1], device[0], device[1], host[2]};
    const enum runtime_direction ways[] = {RUNTIME_HOST_TO_HOST, RUNTIME_HOST_TO_DEVICE, RUNTIME_DEVICE_TO_DEVICE,
                                           RUNTIME_DEVICE_TO_HOST};
    kernel_fill_share((unsigned char *)host[0], SIZE, pattern_at(0, 0, 0).tag, stream, 0, 1);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (stream)
            CALL(copy_async, stops[i + 1], stops[i], SIZE, ways[i], stream);
        else
            CALL(copy, stops[i + 1], stops[i], SIZE, ways[i]);
    }
    CALL(stream_sync, stream);
    assert_memory_equal((void *)host[2], (void *)host[0], SIZE);
}

TEST(copies_carry_pageable_memory_in_every_direction) {
    runtime = target_runtime_open();
    static unsigned char host[3][SIZE];
    copy_around((uint64_t[]){(uint64_t)host[0], (uint64_t)host[1], (uint64_t)host[2]}, 0);
}

TEST(asynchronous_copies_carry_pinned_memory_in_every_direction) {
    runtime = target_runtime_open();
    uint64_t host[3] = {0}, stream = 0;
    for (size_t i = 0; i < COUNT_OF(host); i++)
        CALL(host_alloc, &host[i], SIZE);
    CALL(stream_create, &stream, NON_BLOCKING, 0);
    copy_around(host, stream);
}

TEST(kernels_reach_pinned_memory_and_find_a_bad_byte) {
    open_with_kernels();
    uint64_t address = 0;
    CALL(host_alloc, &address, SIZE);
    struct runtime_launch launch = pattern_at(address + 1, SIZE - 1, 0);
    CALL(fill, &launch);
    assert_int_equal(verdict_on(launch).bad, 0);
    ((unsigned char *)address)[800] ^= 1;
    assert_int_equal(verdict_on(launch).bad, 800);
}

TEST(an_event_orders_streams_of_any_priority) {
    open_with_kernels();
    uint64_t address = 0, writer = 0, reader = 0;
    CALL(device_alloc, &address, MIB);
    CALL(stream_create, &writer, NON_BLOCKING, 0);
    CALL(stream_create, &reader, NON_BLOCKING, -1);
    for (unsigned flags = 0; flags < 4; flags++) {
        uint64_t event = 0;
        struct runtime_launch launch = pattern_at(address, MIB, writer);
        launch.origin = flags;
        CALL(event_create, &event, flags);
        CALL(fill, &launch);
        CALL(event_record, event, writer);
        CALL(stream_wait, reader, event);
        launch.stream = reader;
        assert_int_equal(verdict_on(launch).bad, 0);
        CALL(event_sync, event);
        CALL(event_destroy, event);
    }
    CALL(stream_destroy, writer);
    CALL(stream_destroy, reader);
}

struct filler {
    pthread_t thread;
    const void *image;
    struct runtime_launch launch;
    int status;
};

static void *fill_in_a_thread(void *argument) {
    struct filler *filler = argument;
    const struct runtime_calls *calls = runtime->calls;
    filler->status = calls->device_alloc(runtime, &filler->launch.address, SIZE);
    filler->status |= calls->load_kernels(runtime, filler->image);
    filler->status |= calls->fill(runtime, &filler->launch);
    filler->status |= calls->device_sync(runtime);
    return NULL;
}

TEST(new_threads_work_on_device_0_unasked) {
    runtime = target_runtime_open();
    struct filler fillers[3];
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        fillers[i] = (struct filler){.image = kernel_image(), .launch = pattern_at(0, SIZE, 0)};
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        assert_int_equal(pthread_create(&fillers[i].thread, NULL, fill_in_a_thread, &fillers[i]), 0);
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        pthread_join(fillers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        assert_int_equal(fillers[i].status, RUNTIME_OK);
        assert_int_equal(verdict_on(fillers[i].launch).bad, 0);
    }
}

TEST(each_device_gets_its_own_kernels) {
    setenv(SOFTGPU_SHAPE_VARIABLE, "gpus=2", 1);
    open_with_kernels();
    int count = 0;
    CALL(device_count, &count);
    CALL(set_device, count - 1);
    struct runtime_launch launch = pattern_at(0, SIZE, 0);
    CALL(device_alloc, &launch.address, SIZE);
    if (count > 1)
        assert_int_equal(runtime->calls->fill(runtime, &launch), RUNTIME_INVALID_VALUE);
    CALL(load_kernels, kernel_image());
    CALL(fill, &launch);
    assert_int_equal(verdict_on(launch).bad, 0);
}

struct mapping {
    uint64_t address, size, handle;
};

static void map_read_write(struct mapping *mapping) {
    CALL(reserve, &mapping->address, mapping->size, 0, 0, 0);
    CALL(map, mapping->address, mapping->size, 0, mapping->handle, 0);
    CALL(set_access, mapping->address, mapping->size, &(struct runtime_access){0, READ_WRITE, 1}, 1);
}

static struct mapping filled_mapping(unsigned handle_types) {
    struct mapping mapping = {0};
    CALL(granularity, &mapping.size, &(struct runtime_allocation){1, 1}, 0);
    CALL(create, &mapping.handle, mapping.size, &(struct runtime_allocation){1, 1, 0, handle_types}, 0);
    map_read_write(&mapping);
    struct runtime_launch launch = pattern_at(mapping.address, mapping.size, 0);
    CALL(fill, &launch);
    wait_for_device();
    return mapping;
}

static void check_and_remove(struct mapping mapping) {
    assert_int_equal(verdict_on(pattern_at(mapping.address, mapping.size, 0)).bad, 0);
    CALL(unmap, mapping.address, mapping.size);
    CALL(release, mapping.handle);
    CALL(address_free, mapping.address, mapping.size);
}

/* Even a stub checks the fields that it is given. */
TEST(allocation_properties_are_laid_out_as_the_release_reads_them) {
    runtime = target_runtime_open();
    uint64_t granularity = 0, handle = 0;
    CALL(granularity, &granularity, &(struct runtime_allocation){1, 1}, 0);
    CALL(create, &handle, granularity ? granularity : 2 * MIB, &(struct runtime_allocation){1, 1}, 0);
    assert_true(handle != 0);
}

TEST(a_mapping_keeps_its_data_and_reports_its_access_and_handle) {
    open_with_kernels();
    struct mapping mapping = filled_mapping(0);
    uint64_t flags = 0, retained = 0;
    CALL(get_access, &flags, mapping.address, &(struct runtime_access){.location = 1});
    assert_int_equal(flags, READ_WRITE);
    CALL(set_access, mapping.address, mapping.size, &(struct runtime_access){0, READ, 1}, 1);
    CALL(get_access, &flags, mapping.address, &(struct runtime_access){.location = 1});
    assert_int_equal(flags, READ);
    /* Never released: up to 6.3, HIP takes no reference for it. */
    CALL(retain, &retained, mapping.address);
    assert_int_equal(retained, mapping.handle);
    check_and_remove(mapping);
}

TEST(an_imported_handle_shows_the_same_memory) {
    target_runtime.options.import_by_value = target_runtime.release && target_runtime.release->major >= 7;
    open_with_kernels();
    struct mapping original = filled_mapping(SHAREABLE), imported = {.size = original.size};
    int descriptor = -1;
    CALL(export_handle, &descriptor, original.handle, 1, 0);
    CALL(import_handle, &imported.handle, descriptor, 1);
    map_read_write(&imported);
    check_and_remove(imported);
    check_and_remove(original);
    assert_int_equal(close(descriptor), 0);
}

static int run_on(struct target_runtime tested) {
    const struct CMUnitTest everywhere[] = {
        cmocka_unit_test(a_cold_start_describes_the_device_and_makes_a_stream),
        cmocka_unit_test(versions_and_statuses_have_their_names),
        cmocka_unit_test(bytes_are_set_in_their_range_alone),
        cmocka_unit_test(copies_carry_pageable_memory_in_every_direction),
        cmocka_unit_test(asynchronous_copies_carry_pinned_memory_in_every_direction),
        cmocka_unit_test(kernels_reach_pinned_memory_and_find_a_bad_byte),
        cmocka_unit_test(an_event_orders_streams_of_any_priority),
        cmocka_unit_test(new_threads_work_on_device_0_unasked),
        cmocka_unit_test(each_device_gets_its_own_kernels),
        cmocka_unit_test(allocation_properties_are_laid_out_as_the_release_reads_them),
    };
    const struct CMUnitTest vmm = cmocka_unit_test(a_mapping_keeps_its_data_and_reports_its_access_and_handle);
    const struct CMUnitTest sharing = cmocka_unit_test(an_imported_handle_shows_the_same_memory);
    int failures = target_runtime_run(tested, everywhere, COUNT_OF(everywhere));
    if (!tested.release || tested.release->vmm)
        failures += target_runtime_run(tested, &vmm, 1);
    if (!tested.release || tested.release->sharing)
        failures += target_runtime_run(tested, &sharing, 1);
    return failures;
}

int main(int count, char **arguments) {
    if (count == 3 && strcmp(arguments[1], "cuda") == 0)
        return run_on((struct target_runtime){.options = {BACKEND_CUDA, arguments[2]}}) != 0;
    if (count == 2)
        return run_on(target_runtime_on_softgpu(arguments[1])) != 0;
    fprintf(stderr, "usage: %s HIP-VERSION | cuda PATH-TO-LIBCUDA\n", arguments[0]);
    return 2;
}
