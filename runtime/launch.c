/* Loading and launching the kernels of kernels/source.h. */
#include "kernels/source.h"
#include "runtime/vendor.h"

#include <pthread.h>
#include <stdatomic.h>

/* About as many work-items as the largest GPUs run at once. Beyond that, each item takes several words. */
enum { MAX_GROUPS = 2048 };

static struct kernels {
    atomic_bool loaded; /* publishes the two functions */
    uint64_t fill, check;
} device_kernels[VENDOR_MAX_DEVICES];

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static struct kernels *current_kernels(void) {
    return vendor_current_device < VENDOR_MAX_DEVICES ? &device_kernels[vendor_current_device] : NULL;
}

static int load_module(struct runtime *runtime, struct kernels *kernels, const void *image) {
    uint64_t module = 0;
    int status = VENDOR_CALL(runtime, module_load, &module, image);
    if (!status)
        status = VENDOR_CALL(runtime, module_function, &kernels->fill, module, "hipshake_fill");
    if (!status)
        status = VENDOR_CALL(runtime, module_function, &kernels->check, module, "hipshake_check");
    kernels->loaded = !status;
    return status;
}

static int load_kernels(struct runtime *runtime, const void *image) {
    struct kernels *kernels = current_kernels();
    if (!kernels)
        return RUNTIME_NOT_SUPPORTED;
    if (kernels->loaded)
        return RUNTIME_OK;
    pthread_mutex_lock(&loading);
    int status = kernels->loaded ? RUNTIME_OK : load_module(runtime, kernels, image);
    pthread_mutex_unlock(&loading);
    return status;
}

static unsigned groups_for(uint64_t size) {
    uint64_t groups = size ? (size - 1) / (KERNEL_GROUP_SIZE * sizeof(kernel_word)) + 1 : 1;
    return groups < MAX_GROUPS ? (unsigned)groups : MAX_GROUPS;
}

/* The check kernel takes the fill kernel's arguments and then one more. */
static int launch(struct runtime *runtime, bool checks, struct runtime_launch work) {
    const struct kernels *kernels = current_kernels();
    if (!kernels || !kernels->loaded)
        return RUNTIME_INVALID_VALUE;
    unsigned groups = groups_for(work.size);
    uint64_t items = (uint64_t)groups * KERNEL_GROUP_SIZE;
    void *arguments[] = {&work.address, &work.size, &work.tag, &work.origin, &items, &work.verdict};
    return VENDOR_CALL(runtime, launch, checks ? kernels->check : kernels->fill, groups, 1, 1, KERNEL_GROUP_SIZE, 1, 1,
                       0, work.stream, arguments, NULL);
}

static int fill(struct runtime *runtime, const struct runtime_launch *work) {
    return launch(runtime, false, *work);
}

static int check(struct runtime *runtime, const struct runtime_launch *work) {
    return launch(runtime, true, *work);
}

void launch_bind(struct vendor *vendor) {
    vendor->calls.load_kernels = load_kernels;
    vendor->calls.fill = fill;
    vendor->calls.check = check;
}
