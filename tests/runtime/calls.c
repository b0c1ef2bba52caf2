/* Calls of the runtime, direct and from rows, with valid arguments: on each HIP release over softgpu, or, given
 * `cuda PATH-TO-LIBCUDA`, on an NVIDIA GPU. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/kernels/pattern.h"
#include "lib/kernels/source.h"
#include "softgpu/settings.h"
#include "stress/runtime/capabilities.h"
#include "tests/runtime/tested_runtime.h"

#include <pthread.h>
#include <unistd.h>

/* The static analyser does not know that a failed assertion ends the test. */
#define CALL(name, ...)                                                                                                \
    (RUNTIME_CALL(runtime, name, __VA_ARGS__) == RUNTIME_OK ? (void)0 : (_fail(__FILE__, __LINE__), abort()))
#define RUN(name, ...) assert_int_equal(runtime_##name(runtime, __VA_ARGS__), RUNTIME_OK)
/* An operation, from its row: each argument is a parameter and its value. It yields the result. */
#define MAKE(op, ...) make(op, (const uint64_t[][2]){__VA_ARGS__, {ARG_NONE}})

enum { SIZE = 10000, NON_BLOCKING = 1, SHAREABLE = 1, READ = 1, READ_WRITE = 3 };

static struct runtime *runtime;
static struct capabilities capabilities;

static uint64_t make(enum operation_id op, const uint64_t (*arguments)[2]) {
    static struct call call;
    const struct release *release = tested_runtime.release;
    call_reset(&call, op);
    for (; (*arguments)[0]; arguments++)
        call.arguments[(*arguments)[0]] = (struct operand){(*arguments)[1], .count = 1, {(int32_t)(*arguments)[1]}};
    assert_int_equal(runtime_invoke(runtime, &call, release ? release->major * 100 + release->minor : 0), RUNTIME_OK);
    return operation_get(op)->result == TYPE_PROPERTIES ? call.fields[0] : call.result;
}

static void wait_for_device(void) {
    CALL(device_sync, );
}

static const void *kernel_image(void) {
    struct error error;
    RUN(describe_device, &capabilities.device, 0);
    const void *image = capabilities_kernel_image(tested_runtime.options.backend, &capabilities, &error);
    assert_non_null(image);
    return image;
}

static void open_with_kernels(void) {
    runtime = tested_runtime_open();
    RUN(load_kernels, 0, kernel_image());
}

static struct runtime_launch pattern_at(uint64_t address, uint64_t size, uint64_t stream) {
    return (struct runtime_launch){address, size, pattern_tag((struct pattern_source){.seed = 7}), .stream = stream};
}

static struct kernel_verdict verdict_on(struct runtime_launch launch) {
    CALL(host_alloc, &launch.verdict, sizeof(struct kernel_verdict), ABI_HOST_PORTABLE | ABI_HOST_MAPPED);
    *(struct kernel_verdict *)launch.verdict = (struct kernel_verdict){0};
    RUN(check, &launch);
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
    runtime = tested_runtime_open();
    int count = 0;
    uint64_t stream = 0;
    struct runtime_device device = {0};
    RUN(count_devices, &count);
    RUN(describe_device, &device, 0);
    RUN(set_device, 0);
    CALL(stream_create, &stream, NON_BLOCKING);
    assert_true(count > 0 && stream && device.name[0]);
    assert_in_range(device.memory, 256 * MIB, TIB);
    assert_int_equal(MAKE(OP_DEVICE_PROPERTIES, {ARG_DEVICE, 0}), device.memory);
    assert_true(text_starts_with(device.target, tested_runtime.release ? "gfx" : "sm_"));
    CALL(stream_destroy, stream);
}

TEST(versions_and_statuses_have_their_names) {
    runtime = tested_runtime_open();
    assert_string_equal(runtime_status_name(runtime, RUNTIME_INVALID_VALUE),
                        tested_runtime.release ? "hipErrorInvalidValue" : "CUDA_ERROR_INVALID_VALUE");
    int major = 0, minor = 0, patch = 0;
    RUN(version, &major, &minor, &patch);
    if (tested_runtime.release)
        assert_true(major == tested_runtime.release->major && minor == tested_runtime.release->minor);
    else
        assert_true(major >= 10 && major < 100 && minor < 10);
}

TEST(bytes_are_set_in_their_range_alone) {
    open_with_kernels();
    uint64_t address = 0, stream = 0;
    CALL(device_alloc, &address, SIZE);
    CALL(stream_create, &stream, 0);
    MAKE(OP_MEMSET, {ARG_ADDR, address}, {ARG_VALUE, 0xf1}, {ARG_SIZE, SIZE});
    MAKE(OP_MEMSET_ASYNC, {ARG_ADDR, address + 64}, {ARG_VALUE, 2}, {ARG_SIZE, 128}, {ARG_STREAM, stream});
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
    kernel_fill_share((unsigned char *)host[0], SIZE, pattern_at(0, 0, 0).tag, stream, 0, 1);
    for (size_t i = 0; i + 1 < COUNT_OF(stops); i++) {
        if (stream)
            MAKE(OP_COPY_ASYNC, {ARG_DST, stops[i + 1]}, {ARG_SRC, stops[i]}, {ARG_SIZE, SIZE},
                 {ARG_KIND, KIND_DEFAULT}, {ARG_STREAM, stream});
        else
            MAKE(OP_COPY, {ARG_DST, stops[i + 1]}, {ARG_SRC, stops[i]}, {ARG_SIZE, SIZE}, {ARG_KIND, KIND_DEFAULT});
    }
    CALL(stream_sync, stream);
    assert_memory_equal((void *)host[2], (void *)host[0], SIZE);
}

TEST(copies_carry_pageable_memory_in_every_direction) {
    runtime = tested_runtime_open();
    static unsigned char host[3][SIZE];
    copy_around((uint64_t[]){(uint64_t)host[0], (uint64_t)host[1], (uint64_t)host[2]}, 0);
}

TEST(asynchronous_copies_carry_pinned_memory_in_every_direction) {
    runtime = tested_runtime_open();
    uint64_t host[3] = {0}, stream = 0;
    for (size_t i = 0; i < COUNT_OF(host); i++)
        CALL(host_alloc, &host[i], SIZE, ABI_HOST_PORTABLE | ABI_HOST_MAPPED);
    CALL(stream_create, &stream, NON_BLOCKING);
    copy_around(host, stream);
}

TEST(kernels_reach_pinned_memory_and_find_a_bad_byte) {
    open_with_kernels();
    uint64_t address = 0;
    CALL(host_alloc, &address, SIZE, ABI_HOST_PORTABLE | ABI_HOST_MAPPED);
    struct runtime_launch launch = pattern_at(address + 1, SIZE - 1, 0);
    RUN(fill, &launch);
    assert_int_equal(verdict_on(launch).bad, 0);
    ((unsigned char *)address)[800] ^= 1;
    assert_int_equal(verdict_on(launch).bad, 800);
}

TEST(an_event_orders_streams_of_any_priority) {
    open_with_kernels();
    uint64_t address = 0, writer = 0, reader = 0;
    CALL(device_alloc, &address, MIB);
    CALL(stream_create, &writer, NON_BLOCKING);
    reader = MAKE(OP_STREAM_CREATE, {ARG_STREAM_FLAGS, NON_BLOCKING}, {ARG_PRIORITY, (uint64_t)-1});
    for (unsigned flags = 0; flags < 4; flags++) {
        uint64_t event = 0;
        struct runtime_launch launch = pattern_at(address, MIB, writer);
        launch.origin = flags;
        event = MAKE(OP_EVENT_CREATE, {ARG_EVENT_FLAGS, flags});
        RUN(fill, &launch);
        MAKE(OP_EVENT_RECORD, {ARG_EVENT, event}, {ARG_STREAM, writer});
        MAKE(OP_STREAM_WAIT, {ARG_EVENT, event}, {ARG_STREAM, reader});
        launch.stream = reader;
        assert_int_equal(verdict_on(launch).bad, 0);
        MAKE(OP_EVENT_SYNC, {ARG_EVENT, event});
        MAKE(OP_EVENT_DESTROY, {ARG_EVENT, event});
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
    filler->status = RUNTIME_CALL(runtime, device_alloc, &filler->launch.address, SIZE);
    filler->status |= runtime_load_kernels(runtime, 0, filler->image);
    filler->status |= runtime_fill(runtime, &filler->launch);
    filler->status |= RUNTIME_CALL(runtime, device_sync, );
    return NULL;
}

TEST(new_threads_work_on_device_0_unasked) {
    runtime = tested_runtime_open();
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
    RUN(count_devices, &count);
    RUN(set_device, count - 1);
    struct runtime_launch launch = pattern_at(0, SIZE, 0);
    launch.device = count - 1;
    CALL(device_alloc, &launch.address, SIZE);
    if (count > 1)
        assert_int_equal(runtime_fill(runtime, &launch), RUNTIME_INVALID_VALUE);
    RUN(load_kernels, launch.device, kernel_image());
    RUN(fill, &launch);
    assert_int_equal(verdict_on(launch).bad, 0);
}

struct window {
    uint64_t address, size, handle;
};

static void map_read_write(struct window *mapping) {
    CALL(reserve, &mapping->address, mapping->size, 0, 0, 0);
    CALL(map, mapping->address, mapping->size, 0, mapping->handle, 0);
    CALL(set_access, mapping->address, mapping->size, &(struct abi_access){{1}, READ_WRITE}, 1);
}

static struct window filled_mapping(unsigned handle_types) {
    struct window mapping = {0};
    CALL(granularity, &mapping.size, &(struct abi_allocation){1, 0, {1}}, 0);
    CALL(create, &mapping.handle, mapping.size, &(struct abi_allocation){1, handle_types, {1}}, 0);
    map_read_write(&mapping);
    struct runtime_launch launch = pattern_at(mapping.address, mapping.size, 0);
    RUN(fill, &launch);
    wait_for_device();
    return mapping;
}

static void check_and_remove(struct window mapping) {
    assert_int_equal(verdict_on(pattern_at(mapping.address, mapping.size, 0)).bad, 0);
    CALL(unmap, mapping.address, mapping.size);
    CALL(release, mapping.handle);
    CALL(address_free, mapping.address, mapping.size);
}

TEST(a_mapping_keeps_its_data_and_reports_its_access_and_handle) {
    open_with_kernels();
    struct window mapping = filled_mapping(0);
    assert_int_equal(MAKE(OP_GET_ACCESS, {ARG_ADDR, mapping.address}), READ_WRITE);
    MAKE(OP_SET_ACCESS, {ARG_ADDR, mapping.address}, {ARG_SIZE, mapping.size}, {ARG_ACCESS, READ});
    assert_int_equal(MAKE(OP_GET_ACCESS, {ARG_ADDR, mapping.address}), READ);
    /* Never released: up to 6.3, HIP takes no reference for it. */
    assert_int_equal(MAKE(OP_RETAIN, {ARG_ADDR, mapping.address}), mapping.handle);
    check_and_remove(mapping);
}

TEST(an_imported_handle_shows_the_same_memory) {
    tested_runtime.options.import_by_value = tested_runtime.release && tested_runtime.release->major >= 7;
    open_with_kernels();
    struct window original = filled_mapping(SHAREABLE), imported = {.size = original.size};
    int descriptor = -1;
    CALL(export_handle, &descriptor, original.handle, 1, 0);
    RUN(import, &imported.handle, descriptor, 1);
    map_read_write(&imported);
    check_and_remove(imported);
    check_and_remove(original);
    assert_int_equal(close(descriptor), 0);
}

static int run_on(struct tested_runtime tested) {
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
    };
    const struct CMUnitTest vmm = cmocka_unit_test(a_mapping_keeps_its_data_and_reports_its_access_and_handle);
    const struct CMUnitTest sharing = cmocka_unit_test(an_imported_handle_shows_the_same_memory);
    int failures = tested_runtime_run(tested, everywhere, COUNT_OF(everywhere));
    if (!tested.release || tested.release->vmm)
        failures += tested_runtime_run(tested, &vmm, 1);
    if (!tested.release || tested.release->sharing)
        failures += tested_runtime_run(tested, &sharing, 1);
    return failures;
}

int main(int count, char **arguments) {
    if (count == 3 && strcmp(arguments[1], "cuda") == 0)
        return run_on((struct tested_runtime){.options = {BACKEND_CUDA, arguments[2]}}) != 0;
    if (count == 2)
        return run_on(tested_runtime_on_softgpu(arguments[1])) != 0;
    fprintf(stderr, "usage: %s HIP-VERSION | cuda PATH-TO-LIBCUDA\n", arguments[0]);
    return 2;
}
