/* An ordinary HIP application with kernels of its own, which knows nothing of hipshake. Its first argument says what it
 * does. It declares what it needs of HIP itself, so that clang compiles it with no ROCm installed. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define __global__ __attribute__((global))

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned width, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {
    }
};

extern "C" {
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream);
int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream);
int hipModuleLaunchKernel(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared,
                          void *stream, void **arguments, void **extra);
int hipGetFuncBySymbol(void **kernel, const void *symbol);
int hipGetProcAddress(const char *name, void **function, int version, unsigned long flags, int *status);
int hipGetDevice(int *device);
int hipGetLastError();
int hipProfilerStart();
int hipMalloc(void *address, size_t size);
int hipFree(void *address);
int hipMemcpy(void *to, const void *from, size_t size, int kind);
int hipMemCreate(void **handle, size_t size, const void *properties, unsigned long flags);
int hipMemRetainAllocationHandle(void **handle, void *address);
int hipStreamCreate(void **stream);
int hipStreamQuery(void *stream);
int hipStreamSynchronize(void *stream);
int hipStreamAddCallback(void *stream, void (*function)(void *, int, void *), void *data, unsigned flags);
int hipMemset(void *address, int value, size_t size);
int hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset, int kind);
int hipStreamBeginCapture(void *stream, int mode);
int hipStreamGetCaptureInfo_v2(void *stream, int *status, unsigned long *id, void **graph, void ***nodes, size_t *count);
int hipStreamUpdateCaptureDependencies(void *stream, void **nodes, size_t count, unsigned flags);
int hipStreamEndCapture(void *stream, void **graph);
int hipGraphCreate(void **graph, unsigned flags);
int hipGraphAddEmptyNode(void **node, void *graph, void **after, size_t count);
int hipGraphAddKernelNode(void **node, void *graph, void **after, size_t count, const void *parameters);
int hipGraphAddHostNode(void **node, void *graph, void **after, size_t count, const void *parameters);
int hipGraphAddMemsetNode(void **node, void *graph, void **after, size_t count, const void *parameters);
int hipGraphAddMemAllocNode(void **node, void *graph, void **after, size_t count, void *parameters);
int hipGraphAddMemFreeNode(void **node, void *graph, void **after, size_t count, void *address);
int hipGraphAddDependencies(void *graph, void **from, void **to, size_t count);
int hipGraphInstantiateWithFlags(void **exec, void *graph, unsigned long flags);
int hipGraphLaunch(void *exec, void *stream);

struct ipc_handle {
    char bytes[64];
};
int hipIpcGetMemHandle(ipc_handle *handle, void *address);
int hipIpcOpenMemHandle(void **address, ipc_handle handle, unsigned flags);
int hipIpcCloseMemHandle(void *address);
}

#define CHECK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(1)) : (void)0)

enum { SIZE = 4096, TO_DEVICE = 1 };

struct view {
    int length;
    float *data;
};

/* The software GPU can't run either. */
__global__ void add(float *to, int count, view from) {
    to[count] += from.data[from.length];
}

__global__ void clear(float *to) {
    *to = 0;
}

/* The software GPU knows this one by its name, and reads a byte at each address that isn't null. */
extern "C" __global__ void hipshake_touch(char *, char * = 0, char * = 0, char * = 0, char * = 0, char * = 0,
                                          char * = 0) {
}

__attribute__((device)) float table[4096];

static void *stream;
static float *first, *second, *unused;
static long amount;

static double seconds(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void set_up() {
    CHECK(hipStreamCreate(&stream));
    CHECK(hipMalloc(&unused, SIZE));
    CHECK(hipMalloc(&first, 2 * SIZE));
    CHECK(hipMalloc(&second, 3 * SIZE));
}

static void launch(long times) {
    for (long i = 0; i < times; i++)
        add<<<dim3(3, 2), 64, 128, stream>>>(first + 4, 1, view{1, second});
    CHECK(hipStreamSynchronize(stream));
}

static void work() {
    static const char contents[] = "the contents of a buffer";
    set_up();
    CHECK(hipMemcpy(first, contents, sizeof contents, TO_DEVICE));
    hipProfilerStart();
    launch(amount);
    puts("done");
}

/* From 6.3 to 7.2, HIP crashes if it is asked for the handle of memory that has none. */
static void crash() {
    void *handle;
    set_up();
    for (int round = 1; round <= 50; round++) {
        float *scratch;
        CHECK(hipMalloc(&scratch, round * SIZE));
        clear<<<round, 32, 0, stream>>>(scratch);
        CHECK(hipGetLastError());
        launch(1);
        CHECK(hipFree(scratch));
    }
    hipMemRetainAllocationHandle(&handle, second);
}

static void pass_bad_pointer() {
    void *handle;
    set_up();
    hipMemCreate(&handle, SIZE, (void *)16, 0);
}

static void pass_bad_kernel_argument() {
    void *arguments[] = {(void *)16};
    set_up();
    clear<<<1, 1, 0, stream>>>(first);
    hipLaunchKernel((const void *)clear, 1, 1, arguments, 0, stream);
}

static void look_up() {
    int (*allocate)(void *, size_t);
    void *kernel;
    size_t size = sizeof first;
    void *arguments[] = {&second}, *extra[] = {(void *)1, &first, (void *)2, &size, (void *)3};
    Dl_info place;
    set_up();
    CHECK(hipGetProcAddress("hipMalloc", (void **)&allocate, 600, 0, nullptr));
    CHECK(allocate(&unused, 5 * SIZE));
    CHECK(hipGetFuncBySymbol(&kernel, (const void *)clear));
    CHECK(hipModuleLaunchKernel(kernel, 5, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
    CHECK(hipModuleLaunchKernel(kernel, 6, 1, 1, 32, 1, 1, 0, stream, nullptr, extra));
    CHECK(hipStreamSynchronize(stream));
    CHECK(!dladdr((void *)allocate, &place) || !strstr(place.dli_fname, "libamdhip64"));
    errno = EDOM;
    CHECK(hipGetLastError() || errno != EDOM);
}

static void do_nothing(void *) {
}

static void run_graph(void *graph) {
    void *exec;
    CHECK(hipGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK(hipGraphLaunch(exec, stream));
    CHECK(hipStreamSynchronize(stream));
}

static void build_graph() {
    void *graph, *nodes[6], *arguments[] = {&second};
    struct {
        dim3 block;
        void **extra, *kernel;
        dim3 grid;
        void **arguments;
        unsigned shared;
    } kernel = {32, nullptr, (void *)clear, 2, arguments};
    void *host[] = {(void *)do_nothing, nullptr};
    set_up();
    size_t set[] = {(size_t)first, 4, 1, 0, 0x07070707, 16};
    CHECK(hipMemcpyToSymbol(table, "text", 4, 8192, TO_DEVICE));
    CHECK(hipGraphCreate(&graph, 0));
    CHECK(hipGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel));
    CHECK(hipGraphAddHostNode(&nodes[1], graph, nullptr, 0, host));
    CHECK(hipGraphAddMemsetNode(&nodes[2], graph, nullptr, 0, set));
    CHECK(hipGraphAddEmptyNode(&nodes[3], graph, nodes, 3));
    CHECK(hipGraphAddEmptyNode(&nodes[4], graph, nullptr, 0));
    CHECK(hipGraphAddEmptyNode(&nodes[5], graph, nullptr, 0));
    CHECK(hipGraphAddDependencies(graph, nodes + 3, nodes + 4, 2));
    run_graph(graph);

    /* The kind of memory and its place come first, and its size and address last. */
    size_t allocation[15] = {1, 1};
    allocation[13] = SIZE;
    CHECK(hipGraphCreate(&graph, 0));
    CHECK(hipGraphAddMemAllocNode(&nodes[0], graph, nullptr, 0, allocation));
    CHECK(hipGraphAddMemFreeNode(&nodes[1], graph, nodes, 1, (void *)allocation[14]));
}

/* As RCCL does. */
static void add_to_capture() {
    void *graph, **last, *node, *host[] = {(void *)do_nothing, nullptr};
    unsigned long id;
    size_t count;
    int status;
    set_up();
    CHECK(hipStreamBeginCapture(stream, 0));
    clear<<<1, 1, 0, stream>>>(first);
    CHECK(hipStreamGetCaptureInfo_v2(stream, &status, &id, &graph, &last, &count));
    CHECK(hipGraphAddHostNode(&node, graph, last, count, host));
    CHECK(hipStreamUpdateCaptureDependencies(stream, &node, 1, 1));
    CHECK(hipStreamEndCapture(stream, &graph));
    run_graph(graph);
}

static void share() {
    ipc_handle handle;
    int ends[2], status;
    void *opened;
    CHECK(pipe(ends));
    if (!fork()) {
        CHECK(read(ends[0], &handle, sizeof handle) != sizeof handle);
        CHECK(hipIpcOpenMemHandle(&opened, handle, 1));
        CHECK(hipMemset((char *)opened + 16, 1, 8));
        CHECK(hipIpcCloseMemHandle(opened));
        return;
    }
    set_up();
    CHECK(hipIpcGetMemHandle(&handle, second));
    CHECK(write(ends[1], &handle, sizeof handle) != sizeof handle);
    CHECK(wait(&status) < 0 || status);
    CHECK(hipFree(second));
}

static void wait_for_ever(void *, int, void *) {
    for (;;)
        pause();
}

static void block_stream() {
    set_up();
    CHECK(hipStreamAddCallback(stream, wait_for_ever, nullptr, 0));
}

static void *ask_and_kill(void *) {
    int device;
    usleep(300000);
    for (long i = 0; i < amount; i++)
        CHECK(hipGetDevice(&device));
    raise(SIGKILL);
    return nullptr;
}

static void be_killed() {
    pthread_t thread;
    block_stream();
    pthread_create(&thread, nullptr, ask_and_kill, nullptr);
    hipStreamSynchronize(stream);
}

static void *keep_working(void *) {
    for (void *other;; usleep(100000))
        if (hipMalloc(&other, SIZE))
            return nullptr;
}

static void get_stuck() {
    pthread_t thread;
    block_stream();
    pthread_create(&thread, nullptr, keep_working, nullptr);
    hipStreamSynchronize(stream);
}

static void poll_for_ever() {
    int device;
    block_stream();
    while (hipStreamQuery(stream) && !hipGetDevice(&device))
        usleep(1000);
}

static void work_silently() {
    set_up();
    for (double end = seconds(CLOCK_MONOTONIC) + amount; seconds(CLOCK_MONOTONIC) < end; usleep(10000))
        launch(1);
}

/* The parent has memory of its own, and makes a call after the child's fault. */
static void use_freed_memory_in_child() {
    char *large;
    int status;
    pid_t child = fork();
    set_up();
    CHECK(hipMalloc(&large, (child ? 2 : 1) << 20));
    if (child) {
        wait(&status);
        CHECK(hipFree(large) || status);
        return;
    }
    hipshake_touch<<<1, 1, 0, stream>>>(large);
    CHECK(hipFree(large));
    hipshake_touch<<<1, 1, 0, stream>>>(large + 2 * SIZE);
    CHECK(hipStreamSynchronize(stream));
    sleep(5);
}

static void work_in_children() {
    int status;
    for (amount = 1; amount <= 2; amount++)
        if (fork() == 0) {
            work();
            exit(0);
        }
    while (wait(&status) > 0)
        CHECK(status);
}

/* Nanoseconds for each launch: of this thread's time in the calls, and by the clock until all have run. */
struct batch_times {
    double in_calls, in_all;
};

/* It makes the three calls that the compiler makes for <<<>>>. */
static batch_times time_batch(decltype(&hipLaunchKernel) function) {
    enum { BATCH = 100 };
    float *to = first + 4;
    int count = 1;
    view from = {1, second};
    void *arguments[] = {&to, &count, &from}, *chosen;
    dim3 grid = 1, block = 1;
    size_t shared;
    double set_out = seconds(CLOCK_MONOTONIC), began = seconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < BATCH; i++) {
        __hipPushCallConfiguration(dim3(3, 2), 64, 128, stream);
        __hipPopCallConfiguration(&grid, &block, &shared, &chosen);
        CHECK(function((const void *)add, grid, block, arguments, shared, chosen));
    }
    double ended = seconds(CLOCK_THREAD_CPUTIME_ID);
    CHECK(hipStreamSynchronize(stream));
    return {1e9 * (ended - began) / BATCH, 1e9 * (seconds(CLOCK_MONOTONIC) - set_out) / BATCH};
}

/* The amount is hipLaunchKernel's offset in its library, by which it can be called past any recorder. This prints the
 * times of batches that are launched in that way and in the usual way, in turn. */
static void time_launches() {
    enum { PAIRS = 2000 };
    Dl_info place;
    set_up();
    CHECK(!dladdr((void *)hipLaunchKernel, &place));
    decltype(&hipLaunchKernel) functions[] = {(decltype(&hipLaunchKernel))((char *)place.dli_fbase + amount),
                                              hipLaunchKernel};
    for (int pair = 0; pair < PAIRS; pair++) {
        batch_times times[2];
        for (int turn = pair; turn < pair + 2; turn++)
            times[turn % 2] = time_batch(functions[turn % 2]);
        printf("%.0f %.0f %.0f %.0f\n", times[0].in_all, times[1].in_all, times[0].in_calls, times[1].in_calls);
    }
    /* HIP 7.2 now and then crashes as it exits (docs/reference/defects.md). */
    fflush(stdout);
    _exit(0);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)();
    } deeds[] = {{"work", work},
                 {"crash", crash},
                 {"bad-pointer", pass_bad_pointer},
                 {"bad-kernel-argument", pass_bad_kernel_argument},
                 {"look-up", look_up},
        {"graph", build_graph},
        {"capture", add_to_capture},
        {"share", share},
                 {"killed", be_killed},
                 {"stuck", get_stuck},
                 {"poll", poll_for_ever},
                 {"silent", work_silently},
                 {"use-freed", use_freed_memory_in_child},
                 {"fork", work_in_children},
                 {"time", time_launches}};
    amount = count > 2 ? strtol(arguments[2], nullptr, 0) : 1;
    for (const auto &deed : deeds)
        if (count > 1 && strcmp(deed.name, arguments[1]) == 0) {
            deed.run();
            return 0;
        }
    return 2;
}
