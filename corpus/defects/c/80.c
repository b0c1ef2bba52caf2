/* __hipRegisterFatBinary races with another thread, in the function at libamdhip64@3ff5d73e+0x308bd0, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 80.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out
 * The run had these options of hipshake's, which this file doesn't apply: --heap guard */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static const void *kernel_code(void) {
    const char *source =
        "extern \"C\" __global__ void hipshake_transfer(char *to, char *from, size_t size) {"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }"
        "extern \"C\" __global__ void hipshake_transfer_lds(char *to, char *from, size_t size) {"
        "  __shared__ char all[256][16]; volatile char *own = all[threadIdx.x];"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = own[i % 16] = from[i]; }"
        "extern \"C\" __global__ void hipshake_transfer_scratch(char *to, char *from, size_t size) {"
        "  volatile char own[64];"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = own[i % 64] = from[i]; }"
        "__device__ char hipshake_symbol[4096];";
    static char code[1 << 20];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    hiprtcProgram program;
    pthread_mutex_lock(&lock);
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    pthread_mutex_unlock(&lock);
    return code;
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
        size_t count, offset, size, name_length;
        char name[4040];
    } __attribute__((aligned(4096))) bundle;
    char code[1 << 20];
};

static hipError_t register_binary(void **made) {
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
        ((const size_t *)image)[5] + 64 * (size_t)((const unsigned short *)image)[30]; /* the end of the ELF file */
    binary->bundle.name_length =
        (size_t)sprintf(binary->bundle.name, "hipv4-amdgcn-amd-amdhsa--%s", device.gcnArchName);
    memcpy(binary->code, image, binary->bundle.size);
    binary->handle = register_code(&binary->wrapper);
    for (int i = 0; i < 3; i++)
        register_kernel(binary->handle, &binary->kernels[i], names[i], names[i], -1, NULL, NULL, NULL, NULL, NULL);
    register_variable(binary->handle, binary->variable, "hipshake_symbol", "hipshake_symbol", 0, 4096, 0, 0);
    *made = binary;
    return hipSuccess;
}

static hipError_t unregister_binary(void *binary) {
    extern void unregister_code(void **) __asm__("__hipUnregisterFatBinary");
    unregister_code(((struct fat_binary *)binary)->handle);
    return (hipError_t)(munmap(binary, sizeof(struct fat_binary)) != 0);
}

static void pause_thread(int number) {
    (void)number;
    struct timeval pause = {0, 150};
    select(0, NULL, NULL, NULL, &pause);
}

/* As on a busy machine, this thread is often stopped wherever it is, while the others go on. */
static void pause_now_and_then(void) {
    static struct sigevent event;
    struct itimerspec period = {{0, 300000}, {0, 300000}};
    timer_t timer;
    event.sigev_notify = SIGEV_THREAD_ID, event.sigev_signo = SIGALRM, event._sigev_un._tid = (int)syscall(SYS_gettid);
    if (signal(SIGALRM, pause_thread) != SIG_ERR && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &period, NULL);
}

static void *b = NULL;
static char *d = NULL;
static void *thread1(void *unused) {
    for (long round = 0; round < 20000; round++) {
        int count_at12 = 0;
        CHECK(hipGetDeviceCount(&count_at12) == hipSuccess);
        CHECK(count_at12 >= 1);
    }
    return unused;
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 20 processes try the race. */
        CHECK(wait(&status) > 0);
        if (status != 0 || run == 20)
            return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
    }
    pthread_t threads[1];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    CHECK(register_binary(&b) == hipSuccess);
    CHECK(hipHostMalloc((void **)&d, 4, hipHostMallocPortable | hipHostMallocMapped) == hipSuccess);
    pause_now_and_then();
    for (long round = 0; round < 5000; round++) {
        CHECK(hipMemcpyToSymbolAsync(b, d, 4, 0, hipMemcpyHostToDevice, NULL) == hipSuccess);
    }
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipHostFree(d) == hipSuccess);
    CHECK(unregister_binary(b) == hipSuccess);
}
