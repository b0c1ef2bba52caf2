/* Loading and launching the kernels of lib/kernels/source.h, and their twins that are host functions. */
#include "lib/base/memory.h"
#include "lib/kernels/source.h"
#include "stress/runtime/vendor.h"

#include <pthread.h>
#include <stdatomic.h>

/* About as many work-items as the largest GPUs run at once. Beyond that, each item takes several words. */
enum { MAX_GROUPS = 2048 };

static struct kernels {
    atomic_bool loaded; /* publishes the functions */
    uint64_t fill, check, spin;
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
    if (!status)
        status = VENDOR_CALL(runtime, module_function, &kernels->spin, module, "hipshake_spin");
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

static int spin(struct runtime *runtime, uint64_t nanoseconds, uint64_t stream) {
    const struct kernels *kernels = current_kernels();
    if (!kernels || !kernels->loaded)
        return RUNTIME_INVALID_VALUE;
    void *arguments[] = {&nanoseconds};
    return VENDOR_CALL(runtime, launch, kernels->spin, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

/* It checks if there is a verdict to write, and frees its work. */
static void host_function(void *context) {
    struct runtime_launch *work = context;
    if (work->verdict)
        kernel_check_share((unsigned char *)work->address, work->size, work->tag, work->origin,
                           (struct kernel_verdict *)work->verdict, 0, 1);
    else
        kernel_fill_share((unsigned char *)work->address, work->size, work->tag, work->origin, 0, 1);
    free(work);
}

static void stream_callback(uint64_t stream, int status, void *context) {
    (void)stream, (void)status;
    host_function(context);
}

/* HIP 5.2 has only the older call. */
static int call_back(struct runtime *runtime, const struct runtime_launch *launch) {
    const struct abi_functions *functions = &vendor_of(runtime)->functions;
    int (*launcher)(uint64_t, uint64_t, uint64_t) = functions->hip_host_function ?: functions->cuda_host_function;
    int status = vendor_enter(runtime);
    if (status)
        return status;
    struct runtime_launch *work = memory_new(1, sizeof *work);
    *work = *launch;
    status = launcher
                 ? launcher(work->stream, (uint64_t)host_function, (uint64_t)work)
                 : VENDOR_CALL_BARE(runtime, add_callback, work->stream, (uint64_t)stream_callback, (uint64_t)work, 0);
    if (status)
        free(work);
    return status;
}

void launch_bind(struct vendor *vendor) {
    vendor->calls.load_kernels = load_kernels;
    vendor->calls.fill = fill;
    vendor->calls.check = check;
    vendor->calls.spin = spin;
    vendor->calls.call_back = call_back;
}
