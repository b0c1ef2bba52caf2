/* Loading and launching the kernels of lib/kernels/source.h, and their twins that are host functions. */
#include "lib/base/memory.h"
#include "lib/kernels/source.h"
#include "stress/runtime/runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* About as many work-items as the largest GPUs run at once. Beyond that, each item takes several words. */
enum { MAX_GROUPS = 2048 };

static struct kernels {
    atomic_bool loaded; /* publishes the functions */
    uint64_t fill, check, spin, touch;
} device_kernels[MAX_DEVICES];

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static int load_module(const struct runtime *runtime, struct kernels *kernels, const void *image) {
    uint64_t module = 0;
    int status = RUNTIME_CALL(runtime, module_load, &module, image);
    if (!status)
        status = RUNTIME_CALL(runtime, module_function, &kernels->fill, module, "hipshake_fill");
    if (!status)
        status = RUNTIME_CALL(runtime, module_function, &kernels->check, module, "hipshake_check");
    if (!status)
        status = RUNTIME_CALL(runtime, module_function, &kernels->spin, module, "hipshake_spin");
    if (!status)
        status = RUNTIME_CALL(runtime, module_function, &kernels->touch, module, "hipshake_touch");
    kernels->loaded = !status;
    return status;
}

int runtime_load_kernels(const struct runtime *runtime, int device, const void *image) {
    struct kernels *kernels = &device_kernels[device];
    if (kernels->loaded)
        return RUNTIME_OK;
    pthread_mutex_lock(&loading);
    int status = kernels->loaded ? RUNTIME_OK : load_module(runtime, kernels, image);
    pthread_mutex_unlock(&loading);
    return status;
}

void runtime_forget_kernels(int device) {
    device_kernels[device].loaded = false;
}

static unsigned groups_for(uint64_t size) {
    uint64_t groups = size ? (size - 1) / (KERNEL_GROUP_SIZE * sizeof(kernel_word)) + 1 : 1;
    return groups < MAX_GROUPS ? (unsigned)groups : MAX_GROUPS;
}

/* The check kernel takes the fill kernel's arguments and then one more. */
static int launch_over_range(const struct runtime *runtime, bool checks, struct runtime_launch work) {
    const struct kernels *kernels = &device_kernels[work.device];
    if (!kernels->loaded)
        return RUNTIME_INVALID_VALUE;
    unsigned groups = groups_for(work.size);
    uint64_t items = (uint64_t)groups * KERNEL_GROUP_SIZE;
    void *arguments[] = {&work.address, &work.size, &work.tag, &work.origin, &items, &work.verdict};
    return RUNTIME_CALL(runtime, launch, checks ? kernels->check : kernels->fill, groups, 1, 1, KERNEL_GROUP_SIZE, 1, 1,
                        0, work.stream, arguments, NULL);
}

int runtime_fill(const struct runtime *runtime, const struct runtime_launch *launch) {
    return launch_over_range(runtime, false, *launch);
}

int runtime_check(const struct runtime *runtime, const struct runtime_launch *launch) {
    return launch_over_range(runtime, true, *launch);
}

int runtime_spin(const struct runtime *runtime, int device, uint64_t nanoseconds, uint64_t stream) {
    const struct kernels *kernels = &device_kernels[device];
    if (!kernels->loaded)
        return RUNTIME_INVALID_VALUE;
    void *arguments[] = {&nanoseconds};
    return RUNTIME_CALL(runtime, launch, kernels->spin, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

int runtime_launch_shaped(const struct runtime *runtime, struct abi_extent grid, struct abi_extent block,
                          unsigned shared, uint64_t stream, struct kernel_addresses addresses) {
    const struct kernels *kernels = &device_kernels[runtime_calling_device];
    void *arguments[KERNEL_ADDRESSES];
    if (!kernels->loaded)
        return RUNTIME_INVALID_VALUE;
    for (size_t i = 0; i < KERNEL_ADDRESSES; i++)
        arguments[i] = &addresses.at[i];
    return RUNTIME_CALL(runtime, launch, kernels->touch, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                        stream, arguments, NULL);
}

/* It checks if there is a verdict to write, and frees its work. */
static void host_function(void *context) {
    struct runtime_launch *work = context;
    if (!work)
        return;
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
int runtime_call_back(const struct runtime *runtime, const struct runtime_launch *launch) {
    const struct abi_functions *functions = &runtime->functions;
    int (*launcher)(uint64_t, uint64_t, uint64_t) = functions->hip_host_function ?: functions->cuda_host_function;
    int status = runtime_enter(runtime);
    if (status)
        return status;
    /* One that does nothing has no work to free, so a graph can run it again. */
    struct runtime_launch *work = launch->size ? memcpy(memory_new(1, sizeof *work), launch, sizeof *work) : NULL;
    status = launcher ? CALLED(launcher)(launch->stream, (uint64_t)host_function, (uint64_t)work)
                      : RUNTIME_CALL_BARE(runtime, add_callback, launch->stream, (uint64_t)stream_callback,
                                          (uint64_t)work, 0);
    if (status)
        free(work);
    return status;
}

int runtime_call_nothing(const struct runtime *runtime, uint64_t stream) {
    return runtime_call_back(runtime, &(struct runtime_launch){.stream = stream});
}
