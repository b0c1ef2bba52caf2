/* What takes more than one call of HIP's. */

static void need_devices(int least, int most) {
    int count = 0;
    REQUIRE(hipGetDeviceCount(&count));
    if (count < least || count > most)
        stop_with(NOT_TESTED, "there are %d devices, and this needs at %s %d", count, count < least ? "least" : "most",
                  count < least ? least : most);
}

static void need_peers(int count, bool wanted) {
    for (int pair = 0, answer = 0; pair < count * count; pair++) {
        if (pair / count == pair % count)
            continue;
        REQUIRE(hipDeviceCanAccessPeer(&answer, pair / count, pair % count));
        if ((answer != 0) != wanted)
            stop_with(NOT_TESTED, "this needs devices %s peer access", wanted ? "with" : "without");
    }
}

static void need_version(int major, int minor) {
    int version = 0;
    REQUIRE(hipRuntimeGetVersion(&version));
    if (version / 100000 < major * 100 + minor)
        stop_with(NOT_TESTED, "this needs HIP %d.%d or later", major, minor);
}

static void need_attribute(hipDeviceAttribute_t attribute, const char *feature) {
    int has_it = 0;
    REQUIRE(hipDeviceGetAttribute(&has_it, attribute, 0));
    if (!has_it)
        stop_with(NOT_TESTED, "this needs %s", feature);
}

static void need_granularity(void) {
    size_t found = 0;
    need_version(6, 1);
    REQUIRE(
        hipMemGetAllocationGranularity(&found, PINNED_ON(0, hipMemHandleTypeNone), hipMemAllocationGranularityMinimum));
    if (found != GRAN)
        stop_with(NOT_TESTED, "the granularity is %zu: see GRAN in this file", found);
}

static bool *imports_by_value;

/* Some releases take a descriptor by address, and crash on a value. Those that take the value refuse an address. */
static status_t import_descriptor(hipMemGenericAllocationHandle_t *handle, int fd, hipMemAllocationHandleType type) {
    return hipMemImportFromShareableHandle(handle,
                                           fd < 0              ? NULL
                                           : *imports_by_value ? (void *)(intptr_t)fd
                                                               : &fd,
                                           type);
}

static void need_sharing(void) {
    hipMemGenericAllocationHandle_t handle, imported;
    int fd = -1;
    need_version(6, 2);
    REQUIRE(hipMemCreate(&handle, GRAN, PINNED_ON(0, hipMemHandleTypePosixFileDescriptor), 0));
    REQUIRE(hipMemExportToShareableHandle(&fd, handle, hipMemHandleTypePosixFileDescriptor, 0));
    *imports_by_value = import_descriptor(&imported, fd, hipMemHandleTypePosixFileDescriptor) != hipSuccess;
    if (*imports_by_value)
        REQUIRE(import_descriptor(&imported, fd, hipMemHandleTypePosixFileDescriptor));
}

static status_t synchronize_device(int device) {
    int current = 0;
    status_t status = hipGetDevice(&current);
    if (status || current == device)
        return status ? status : hipDeviceSynchronize();
    status = hipSetDevice(device);
    status = status ? status : hipDeviceSynchronize();
    return status ? status : hipSetDevice(current);
}

static status_t discard_capture(stream_t stream) {
    hipGraph_t graph = NULL;
    status_t status = hipStreamEndCapture(stream, &graph);
    return status ? status : hipGraphDestroy(graph);
}

/* A handle that is still held can be mapped, unless the runtime has freed its memory early. */
static status_t map_once_more(hipMemGenericAllocationHandle_t handle, size_t size, int device) {
    void *address = NULL;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, device}, hipMemAccessFlagsProtReadWrite};
    status_t status = hipMemAddressReserve(&address, size, 0, NULL, 0);
    hold_range(address, size); /* with hold_range */
    status = status ? status : hipMemMap(address, size, 0, handle, 0);
    status = status ? status : hipMemSetAccess(address, size, &access, 1);
    return status ? status : hipMemUnmap(address, size);
}

static status_t allocate_pinned(void **memory, size_t size) {
    return hipHostMalloc(memory, size, hipHostMallocPortable | hipHostMallocMapped);
}

static status_t launch_on_host(stream_t stream, void (*function)(void *), void *context) {
    return hipLaunchHostFunc(stream, function, context);
}

static char *code_object;

#define CODE_LIMIT MiB

static void compile_kernels(void) {
    hipDeviceProp_t device;
    hiprtcProgram program = NULL;
    char option[300];
    size_t size = 0;
    REQUIRE(hipGetDeviceProperties(&device, 0));
    snprintf(option, sizeof option, "--gpu-architecture=%s", device.gcnArchName);
    hiprtcResult result = hiprtcCreateProgram(&program, kernel_source, "kernels.hip", 0, NULL, NULL);
    result = result ? result : hiprtcCompileProgram(program, 1, (const char *[]){option});
    result = result ? result : hiprtcGetCodeSize(program, &size);
    if (result || size > CODE_LIMIT || hiprtcGetCode(program, code_object))
        stop_with(NOT_TESTED, "hiprtc can't compile the kernels with %s: %s", option, hiprtcGetErrorString(result));
}

/* HIP looks for the file behind a code object's address, and refuses one in shared memory. */
static void unshare_code_object(void) {
    char *copy = malloc(CODE_LIMIT);
    if (!copy)
        stop_with(NOT_TESTED, "out of memory");
    code_object = memcpy(copy, code_object, CODE_LIMIT);
}

enum kernel_id { FILL_KERNEL, CHECK_KERNEL, SPIN_KERNEL, ANY_KERNEL };

static _Thread_local hipFunction_t *current_kernels;

static hipModule_t loaded_modules[64];

/* Once for each device, and no sooner than the program needs them. */
static status_t load_kernels(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static hipFunction_t functions[64][4];
    int device = 0;
    status_t status = hipGetDevice(&device);
    if (status || current_kernels == functions[device % 64])
        return status;
    hipModule_t *module = &loaded_modules[device % 64];
    hipFunction_t *own = functions[device % 64];
    pthread_mutex_lock(&lock);
    if (!*module) {
        status = hipModuleLoadData(module, code_object);
        status = status ? status : hipModuleGetFunction(own + FILL_KERNEL, *module, "hipshake_fill");   /* with fill */
        status = status ? status : hipModuleGetFunction(own + CHECK_KERNEL, *module, "hipshake_check"); /* with check */
        status = status ? status : hipModuleGetFunction(own + SPIN_KERNEL, *module, "hipshake_spin");   /* with spin */
        status = status ? status : hipModuleGetFunction(own + ANY_KERNEL, *module, "hipshake_touch"); /* with launch */
        *module = status ? NULL : *module;
    }
    pthread_mutex_unlock(&lock);
    current_kernels = status ? NULL : own;
    return status;
}

static status_t launch_kernel(enum kernel_id id, unsigned groups, unsigned items, void **arguments, stream_t stream) {
    status_t status = load_kernels();
    return status ? status
                  : hipModuleLaunchKernel(current_kernels[id], groups, 1, 1, items, 1, 1, 0, stream, arguments, NULL);
}

/* The kernel reads one byte at each address that isn't null. */
static status_t launch(extent grid, extent block, unsigned shared, stream_t stream, addresses touched) {
    enum kernel_id id = ANY_KERNEL;
    void *arguments[7];
    for (int i = 0; i < 7; i++)
        arguments[i] = &touched.at[i];
    status_t status = load_kernels();
    return status ? status
                  : hipModuleLaunchKernel(current_kernels[id], grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                          shared, stream, arguments, NULL);
}

static status_t last_error(int *error) {
    *error = hipGetLastError();
    return hipSuccess;
}

static status_t peek_at_error(int *error) {
    *error = hipPeekAtLastError();
    return hipSuccess;
}

static const void *kernel_code(void) {
    return code_object;
}

/* What a compiler makes: an address on the host for the variable and for each kernel, and a bundle of code objects. */
struct fat_binary {
    char variable[4096], kernels[3];
    void **handle;
    struct {
        unsigned magic, version;
        const void *bundle, *unused;
    } wrapper;
    struct {
        char magic[24];
        u64 count, offset, size, name_length;
        char name[4040];
    } __attribute__((aligned(4096))) bundle;
    char code[1 << 20];
};

static status_t register_binary(void **made) {
    extern void **register_code(const void *) __asm__("__hipRegisterFatBinary");
    extern void register_kernel(void **, void *, const char *, const char *, int, void *, void *, void *, void *,
                                void *) __asm__("__hipRegisterFunction");
    extern void register_variable(void **, void *, const char *, const char *, int, size_t, int,
                                  int) __asm__("__hipRegisterVar");
    const char *names[] = {"hipshake_transfer", "hipshake_transfer_lds", "hipshake_transfer_scratch"};
    struct fat_binary *binary =
        (struct fat_binary *)mmap(NULL, sizeof *binary, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const void *image = kernel_code();
    hipDeviceProp_t device;
    if (binary == MAP_FAILED || hipGetDeviceProperties(&device, 0))
        return hipErrorOutOfMemory;
    binary->wrapper.magic = 0x48495046, binary->wrapper.version = 1, binary->wrapper.bundle = &binary->bundle;
    memcpy(binary->bundle.magic, "__CLANG_OFFLOAD_BUNDLE__", 24);
    binary->bundle.count = 1, binary->bundle.offset = 4096;
    binary->bundle.size =
        ((const u64 *)image)[5] + 64 * (u64)((const unsigned short *)image)[30]; /* the end of the ELF file */
    binary->bundle.name_length = (u64)sprintf(binary->bundle.name, "hipv4-amdgcn-amd-amdhsa--%s", device.gcnArchName);
    memcpy(binary->code, image, binary->bundle.size);
    binary->handle = register_code(&binary->wrapper);
    for (int i = 0; i < 3; i++)
        register_kernel(binary->handle, &binary->kernels[i], names[i], names[i], -1, NULL, NULL, NULL, NULL, NULL);
    register_variable(binary->handle, binary->variable, "hipshake_symbol", "hipshake_symbol", 0, 4096, 0, 0);
    *made = binary;
    return hipSuccess;
}

static status_t unregister_binary(void *binary) {
    extern void unregister_code(void **) __asm__("__hipUnregisterFatBinary");
    unregister_code(((struct fat_binary *)binary)->handle);
    return (status_t)(munmap(binary, sizeof(struct fat_binary)) != 0);
}

static status_t compiled_kernel(const void **found, void *binary, int through) {
    *found = &((struct fat_binary *)binary)->kernels[through];
    return hipSuccess;
}
