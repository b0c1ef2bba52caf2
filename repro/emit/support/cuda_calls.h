/* What takes more than one call of the CUDA driver's. */

static status_t primary_context(CUcontext *context, int ordinal) {
    CUdevice device = 0;
    status_t status = cuInit(0);
    status = status ? status : cuDeviceGet(&device, ordinal);
    return status ? status : cuDevicePrimaryCtxRetain(context, device);
}

static _Thread_local int current_device;

static status_t use_device(int device) {
    CUcontext context = NULL;
    status_t status = primary_context(&context, device);
    status = status ? status : cuCtxSetCurrent(context);
    current_device = status ? current_device : device;
    return status;
}

static void need_devices(int least, int most) {
    int count = 0;
    REQUIRE(use_device(0));
    REQUIRE(cuDeviceGetCount(&count));
    if (count < least || count > most)
        stop_with(NOT_TESTED, "there are %d devices, and this needs at %s %d", count, count < least ? "least" : "most",
                  count < least ? least : most);
}

static void need_peers(int count, bool wanted) {
    for (int pair = 0, answer = 0; pair < count * count; pair++) {
        if (pair / count == pair % count)
            continue;
        REQUIRE(cuDeviceCanAccessPeer(&answer, pair / count, pair % count));
        if ((answer != 0) != wanted)
            stop_with(NOT_TESTED, "this needs devices %s peer access", wanted ? "with" : "without");
    }
}

static void need_attribute(CUdevice_attribute attribute, const char *feature) {
    int has_it = 0;
    REQUIRE(cuDeviceGetAttribute(&has_it, attribute, 0));
    if (!has_it)
        stop_with(NOT_TESTED, "this needs %s", feature);
}

static void need_granularity(void) {
    size_t found = 0;
    REQUIRE(
        cuMemGetAllocationGranularity(&found, PINNED_ON(0, CU_MEM_HANDLE_TYPE_NONE), CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    if (found != GRAN)
        stop_with(NOT_TESTED, "the granularity is %zu: see GRAN in this file", found);
}

static status_t import_descriptor(CUmemGenericAllocationHandle *handle, int fd, CUmemAllocationHandleType type) {
    return cuMemImportFromShareableHandle(handle, fd < 0 ? NULL : (void *)(intptr_t)fd, type);
}

static void need_sharing(void) {
    CUmemGenericAllocationHandle handle, imported;
    int fd = -1;
    REQUIRE(cuMemCreate(&handle, GRAN, PINNED_ON(0, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR), 0));
    REQUIRE(cuMemExportToShareableHandle(&fd, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    REQUIRE(import_descriptor(&imported, fd, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
}

static status_t synchronize_device(int device) {
    int current = current_device;
    if (current == device)
        return cuCtxSynchronize();
    status_t status = use_device(device);
    status = status ? status : cuCtxSynchronize();
    return status ? status : use_device(current);
}

/* The driver has no memset in three dimensions. With no stream it uses the call that takes none. */
static status_t memset_3d(address_t address, size_t pitch, size_t rows, unsigned char value, size_t width,
                          size_t height, size_t depth, const stream_t *stream) {
    status_t status = CUDA_SUCCESS;
    for (size_t slice = 0; slice < depth && !status; slice++, address += rows * pitch)
        status = stream ? cuMemsetD2D8Async(address, pitch, value, width, height, *stream)
                        : cuMemsetD2D8(address, pitch, value, width, height);
    return status;
}

static status_t discard_capture(stream_t stream) {
    CUgraph graph = NULL;
    status_t status = cuStreamEndCapture(stream, &graph);
    return status ? status : cuGraphDestroy(graph);
}

static status_t allocate_pinned(void **memory, size_t size) {
    return cuMemHostAlloc(memory, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
}

static status_t launch_on_host(stream_t stream, void (*function)(void *), void *context) {
    return cuLaunchHostFunc(stream, function, context);
}

enum kernel_id { FILL_KERNEL, CHECK_KERNEL, SPIN_KERNEL, ANY_KERNEL };

static _Thread_local CUfunction *current_kernels;

/* Once for each device, and no sooner than the program needs them. */
static status_t load_kernels(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUmodule modules[64];
    static CUfunction functions[64][4];
    CUmodule *module = &modules[current_device % 64];
    CUfunction *own = functions[current_device % 64];
    status_t status = CUDA_SUCCESS;
    if (current_kernels == own)
        return status;
    pthread_mutex_lock(&lock);
    if (!*module) {
        status = cuModuleLoadData(module, kernel_source);
        status = status ? status : cuModuleGetFunction(own + FILL_KERNEL, *module, "hipshake_fill");   /* with fill */
        status = status ? status : cuModuleGetFunction(own + CHECK_KERNEL, *module, "hipshake_check"); /* with check */
        status = status ? status : cuModuleGetFunction(own + SPIN_KERNEL, *module, "hipshake_spin");   /* with spin */
        status = status ? status : cuModuleGetFunction(own + ANY_KERNEL, *module, "hipshake_touch");   /* with launch */
        *module = status ? NULL : *module;
    }
    pthread_mutex_unlock(&lock);
    current_kernels = status ? NULL : own;
    return status;
}

static status_t launch_kernel(enum kernel_id id, unsigned groups, unsigned items, void **arguments, stream_t stream) {
    status_t status = load_kernels();
    return status ? status : cuLaunchKernel(current_kernels[id], groups, 1, 1, items, 1, 1, 0, stream, arguments, NULL);
}

/* The kernel reads one byte at each address that isn't null. */
static status_t launch(extent grid, extent block, unsigned shared, stream_t stream, addresses touched) {
    enum kernel_id id = ANY_KERNEL;
    void *arguments[7];
    for (int i = 0; i < 7; i++)
        arguments[i] = &touched.at[i];
    status_t status = load_kernels();
    return status ? status
                  : cuLaunchKernel(current_kernels[id], grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                                   stream, arguments, NULL);
}

static const void *kernel_code(void) {
    return kernel_source;
}
