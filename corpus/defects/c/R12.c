/* hipMemRangeGetAttribute loses a range's last prefetch while another range is being prefetched, with HIP 7.2.53211 on
 * a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include R12.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static hipFunction_t kernel(const char *name) {
    const char *source =
        "extern \"C\" __global__ void hipshake_spin(size_t nanoseconds) {"
        "  for (size_t passed = 0; passed < nanoseconds; passed += 4000) __builtin_amdgcn_s_sleep(127); }";
    static char code[1 << 20];
    static hipModule_t module;
    hiprtcProgram program;
    hipFunction_t function = NULL;
    CHECK(module || !(hiprtcCreateProgram(&program, source, "kernels.hip", 0, NULL, NULL) ||
                      hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code) ||
                      hipModuleLoadData(&module, code)));
    CHECK(!name || hipModuleGetFunction(&function, module, name) == hipSuccess);
    return function;
}

static void sleep_for(size_t nanoseconds) {
    sleep((unsigned)(nanoseconds / 1000000000));
    usleep((unsigned)(nanoseconds % 1000000000 / 1000));
}

static hipError_t load_kernels(void) {
    kernel(NULL);
    return hipSuccess;
}

static hipError_t spin(size_t nanoseconds, hipStream_t stream) {
    void *arguments[] = {&nanoseconds};
    return hipModuleLaunchKernel(kernel("hipshake_spin"), 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

static char *a = NULL;
static char *b = NULL;
static hipStream_t s = NULL;
static hipEvent_t e = NULL;
static pthread_barrier_t barrier0;
static void *thread1(void *unused) {
    pthread_barrier_wait(&barrier0);
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    CHECK(spin(500000000, s) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipMemPrefetchAsync(b, 4096, -1, s) == hipSuccess);
    return unused;
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 20 processes try the race. */
        CHECK(wait(&status) > 0);
        if (status != 0 || run == 20)
            return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
    }
    CHECK(load_kernels() == hipSuccess);
    pthread_barrier_init(&barrier0, NULL, 2);
    pthread_t threads[1];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    CHECK(hipMallocManaged((void **)&a, 4096, hipMemAttachGlobal) == hipSuccess);
    CHECK(hipMallocManaged((void **)&b, 4096, hipMemAttachGlobal) == hipSuccess);
    CHECK(hipMemPrefetchAsync(a, 4096, 0, NULL) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    pthread_barrier_wait(&barrier0);
    sleep_for(200000000);
    int attribute_at11 = 0;
    CHECK(hipMemRangeGetAttribute(&attribute_at11, 4, hipMemRangeAttributeLastPrefetchLocation, a, 4096) == hipSuccess);
    CHECK(attribute_at11 == 0);
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipEventDestroy(e) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
    CHECK(hipFree(b) == hipSuccess);
    CHECK(hipFree(a) == hipSuccess);
}
