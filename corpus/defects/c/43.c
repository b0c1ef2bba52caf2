/* hipModuleLaunchKernel crashes (SIGSEGV), with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 43.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out */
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
        "extern \"C\" __global__ void hipshake_fill(char *p, size_t size, size_t tag, size_t at, size_t items) {"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += items) p[i] = (char)tag; }";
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

static hipError_t load_kernels(void) {
    kernel(NULL);
    return hipSuccess;
}

static hipError_t fill(char *bytes, size_t size, size_t tag, hipStream_t stream) {
    size_t at = 0, items = 65536;
    void *arguments[] = {&bytes, &size, &tag, &at, &items};
    return hipModuleLaunchKernel(kernel("hipshake_fill"), 256, 1, 1, 256, 1, 1, 0, stream, arguments, NULL);
}

static pthread_barrier_t barrier0;
static void *thread1(void *unused) {
    char *other = NULL;
    CHECK(hipMalloc((void **)&other, 1024) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    for (long round = 0; round < 600; round++) {
        hipStream_t s = NULL;
        if (round >= 383 && round <= 384) {
            CHECK(hipDeviceSynchronize() == hipSuccess);
        }
        CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
        CHECK(fill(other, 1024, 1, s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
    }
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
    char *mine = NULL;
    CHECK(hipMalloc((void **)&mine, 1024) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    for (long round = 0; round < 3000; round++) {
        CHECK(fill(mine, 1024, 1, NULL) == hipSuccess);
    }
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
