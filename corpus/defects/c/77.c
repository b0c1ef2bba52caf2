/* A process fails at exit if two threads made its first cooperative launches at once, with HIP 7.2.53211 on a software
 * GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 77.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out */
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

static const void *kernel_code(void) {
    const char *source = "extern \"C\" __global__ void hipshake_transfer(char *to, char *from, size_t size) {"
                         "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }";
    static char code[1 << 20];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    hiprtcProgram program;
    pthread_mutex_lock(&lock);
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    pthread_mutex_unlock(&lock);
    return code;
}

static hipModule_t m = NULL;
static hipFunction_t f = NULL;
static char *d = NULL;
static hipStream_t s = NULL;
static hipStream_t t = NULL;
static pthread_barrier_t barrier0;
static void *thread1(void *unused) {
    pthread_barrier_wait(&barrier0);
    char *dst = d + 128;
    char *src = d + 192;
    size_t size = 64;
    void *arguments[] = {&dst, &src, &size};
    CHECK(hipModuleLaunchCooperativeKernel(f, 8, 1, 1, 256, 1, 1, 0, t, arguments) == hipSuccess);
    return unused;
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 20 processes try the race. */
        CHECK(wait(&status) > 0);
        if (status != 0 || run == 20)
            return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
    }
    pthread_barrier_init(&barrier0, NULL, 2);
    pthread_t threads[1];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    CHECK(hipModuleLoadData(&m, kernel_code()) == hipSuccess);
    CHECK(hipModuleGetFunction(&f, m, "hipshake_transfer") == hipSuccess);
    CHECK(hipMalloc((void **)&d, 256) == hipSuccess);
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    CHECK(hipStreamCreateWithFlags(&t, hipStreamNonBlocking) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    char *src2 = d + 64;
    size_t size2 = 64;
    void *arguments2[] = {&d, &src2, &size2};
    CHECK(hipModuleLaunchCooperativeKernel(f, 8, 1, 1, 256, 1, 1, 0, s, arguments2) == hipSuccess);
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipStreamDestroy(t) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
    CHECK(hipFree(d) == hipSuccess);
    CHECK(hipModuleUnload(m) == hipSuccess);
}
