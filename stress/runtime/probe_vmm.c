/* Trying virtual memory management, and sharing its memory by descriptor.
 * Only kernels touch the mappings: HIP 6.1's copies go to other memory, which is a defect for a soak to report. */
#include "lib/kernels/pattern.h"
#include "lib/kernels/source.h"
#include "stress/runtime/abi.h"
#include "stress/runtime/probe.h"

#include <unistd.h>

struct window {
    uint64_t address, size, handle;
};

static const struct abi_allocation on_first_device = {ABI_ALLOCATION_PINNED, 0, {ABI_LOCATION_DEVICE}};

static bool reserve(struct probe *probe, uint64_t *address, uint64_t size) {
    if (!PROBE_CALL(probe, reserve, address, size, 0, 0, 0))
        return false;
    return *address ||
           error_set(&probe->error, "reserve reports success and gives no address, as HIP's stub does before 6.1");
}

/* Before any address is freed. HIP 6.3 can keep its record of a freed range that a kernel used, and then loses track
 * of a new reservation at the same address. */
static bool reserve_for_sharing(struct probe *probe, uint64_t size) {
    return reserve(probe, &probe->original_address, size) && reserve(probe, &probe->imported_address, size);
}

static bool map(struct probe *probe, const struct window *window) {
    const struct abi_access read_write = {{ABI_LOCATION_DEVICE}, ACCESS_READ_WRITE};
    return PROBE_CALL(probe, map, window->address, window->size, 0, window->handle, 0) &&
           PROBE_CALL(probe, set_access, window->address, window->size, &read_write, 1);
}

static struct runtime_launch launch_on(const struct window *window, enum capability_step step) {
    return (struct runtime_launch){
        .address = window->address, .size = window->size, .tag = pattern_tag((struct pattern_source){.seed = step})};
}

static bool open_filled(struct probe *probe, struct window *window, unsigned handle_types) {
    struct abi_allocation allocation = on_first_device;
    allocation.handle_types = handle_types;
    if (!PROBE_CALL(probe, create, &window->handle, window->size, &allocation, 0) || !map(probe, window))
        return false;
    struct runtime_launch launch = launch_on(window, probe->capabilities->step);
    return PROBE_RUN(probe, fill, &launch) && probe_sync(probe);
}

static bool shows_the_fill(struct probe *probe, const struct window *window) {
    struct kernel_verdict verdict;
    if (!probe_check(probe, launch_on(window, probe->capabilities->step), &verdict))
        return false;
    return !verdict.bad || error_set(&probe->error, "a mapping does not hold what a kernel wrote to its memory");
}

static bool close_window(struct probe *probe, const struct window *window) {
    return PROBE_CALL(probe, unmap, window->address, window->size) && PROBE_CALL(probe, release, window->handle) &&
           PROBE_CALL(probe, address_free, window->address, window->size);
}

bool probe_vmm(struct probe *probe) {
    struct window window = {0};
    /* These releases also lay the properties out differently, so they aren't even asked. */
    if (probe->runtime->vendor == VENDOR_HIP && probe->capabilities->major * 100 + probe->capabilities->minor < 503)
        return error_set(&probe->error, "HIP has only a stub of it before 6.1");
    if (!PROBE_CALL(probe, granularity, &window.size, &on_first_device, ABI_GRANULARITY_MINIMUM))
        return false;
    if (!window.size)
        return error_set(&probe->error, "the granularity is 0, as on a GPU without it and in HIP's stub before 6.1");
    if (!reserve(probe, &window.address, window.size) || !reserve_for_sharing(probe, window.size) ||
        !open_filled(probe, &window, 0) || !shows_the_fill(probe, &window) || !close_window(probe, &window))
        return false;
    probe->capabilities->granularity = window.size;
    return true;
}

/* By address first: a HIP that wants the value refuses an address, but one that wants an address crashes on a value. */
static bool import(struct probe *probe, uint64_t *handle, int descriptor) {
    struct runtime_options *options = &probe->runtime->options;
    options->import_by_value = false;
    if (PROBE_RUN(probe, import, handle, descriptor, ABI_HANDLE_DESCRIPTOR))
        return true;
    if (probe->runtime->vendor == VENDOR_CUDA)
        return false;
    options->import_by_value = true;
    probe->capabilities->import_by_value = PROBE_RUN(probe, import, handle, descriptor, ABI_HANDLE_DESCRIPTOR);
    return probe->capabilities->import_by_value;
}

bool probe_sharing(struct probe *probe) {
    struct window original = {probe->original_address, probe->capabilities->granularity};
    struct window imported = {probe->imported_address, probe->capabilities->granularity};
    int descriptor = -1;
    if (!open_filled(probe, &original, ABI_HANDLE_DESCRIPTOR) ||
        !PROBE_CALL(probe, export_handle, &descriptor, original.handle, ABI_HANDLE_DESCRIPTOR, 0))
        return false;
    if (descriptor < 0)
        return error_set(&probe->error, "export_handle reports success and gives no descriptor");
    bool passed = import(probe, &imported.handle, descriptor) && map(probe, &imported) &&
                  shows_the_fill(probe, &imported) && close_window(probe, &imported) && close_window(probe, &original);
    close(descriptor);
    return passed;
}
