/* hipModuleLaunchKernel has not run its kernel when a wait for it returns, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 11.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

#define CHECKS 4

static hipFunction_t kernel(const char *name) {
    const char *source =
        "__device__ char pattern(size_t tag, size_t at) {"
        "  size_t word = tag + at / 8; word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;"
        "  return tag < 256 ? tag : (word ^ word >> 32) >> at % 8 * 8; }"
        "extern \"C\" __global__ void hipshake_fill(char *p, size_t size, size_t tag, size_t at, size_t items) {"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += items) p[i] = pattern(tag, at + i); }"
        "extern \"C\" __global__ void hipshake_check(char *p, size_t size, size_t tag, size_t at, size_t items,"
        "                                          volatile size_t *verdict) {"
        "  if (blockIdx.x + threadIdx.x == 0) verdict[0] = 1;"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += items)"
        "    if (p[i] != pattern(tag, at + i)) verdict[1] = at + i + 1; }";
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

/* A tag below 256 stands for that byte over and over. Each PATTERN is a tag for bytes that differ from place to place.
 */
#define PATTERN(number, round) (((size_t)1 << 63) + ((size_t)(number) << 49) + ((size_t)(round) << 26))

static hipError_t fill(char *bytes, size_t size, size_t tag, hipStream_t stream) {
    size_t at = 0, items = 65536;
    void *arguments[] = {&bytes, &size, &tag, &at, &items};
    return hipModuleLaunchKernel(kernel("hipshake_fill"), 256, 1, 1, 256, 1, 1, 0, stream, arguments, NULL);
}

/* Each check has one in pinned memory. Nobody reads the first, which is for bytes of which nothing is known. */
struct check_result {
    size_t has_run, bad_position, found, seal, was_launched;
};

static volatile struct check_result *verdicts;

static hipError_t allocate_verdicts(void) {
    size_t size = (CHECKS + 1) * sizeof *verdicts;
    void *memory = NULL;
    if (!verdicts) {
        CHECK(hipHostMalloc(&memory, size, hipHostMallocPortable | hipHostMallocMapped) == hipSuccess);
        verdicts = (struct check_result *)memset(memory, 0, size);
    }
    return hipSuccess;
}

static volatile struct check_result *begin_check(int number) {
    (void)allocate_verdicts();
    verdicts[number].has_run = 0;
    verdicts[number].was_launched = 1;
    return &verdicts[number];
}

/* A kernel compares the bytes with the tag's pattern, from its position `at` on. */
static hipError_t check(int number, char *bytes, size_t size, size_t tag, size_t at, hipStream_t stream) {
    size_t items = 65536;
    volatile struct check_result *verdict = begin_check(number);
    void *arguments[] = {&bytes, &size, &tag, &at, &items, &verdict};
    return hipModuleLaunchKernel(kernel("hipshake_check"), 256, 1, 1, 256, 1, 1, 0, stream, arguments, NULL);
}

/* After a wait that covers the check. */
static int has_passed(int number) {
    if (!verdicts || !verdicts[number].was_launched || (verdicts[number].has_run && !verdicts[number].bad_position))
        return 1;
    fprintf(stderr, "check %d %s\n", number, verdicts[number].has_run ? "found wrong data" : "has not run yet");
    return 0;
}

static void *thread1(void *unused) {
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 262144) == hipSuccess);
    for (long round = 0; round < 2000; round++) {
        hipStream_t s = NULL;
        CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
        CHECK(fill(d, 262144, PATTERN(2, round), s) == hipSuccess);
        CHECK(check(2, d, 262144, PATTERN(2, round), 0, s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        CHECK(has_passed(2));
    }
    return unused;
}

static void *thread2(void *unused) {
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 262144) == hipSuccess);
    for (long round = 0; round < 2000; round++) {
        hipStream_t s = NULL;
        CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
        CHECK(fill(d, 262144, PATTERN(3, round), s) == hipSuccess);
        CHECK(check(3, d, 262144, PATTERN(3, round), 0, s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        CHECK(has_passed(3));
    }
    return unused;
}

static void *thread3(void *unused) {
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 262144) == hipSuccess);
    for (long round = 0; round < 2000; round++) {
        hipStream_t s = NULL;
        CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
        CHECK(fill(d, 262144, PATTERN(4, round), s) == hipSuccess);
        CHECK(check(4, d, 262144, PATTERN(4, round), 0, s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        CHECK(has_passed(4));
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
    CHECK(allocate_verdicts() == hipSuccess);
    pthread_t threads[3];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    CHECK(pthread_create(&threads[1], NULL, thread2, NULL) == 0);
    CHECK(pthread_create(&threads[2], NULL, thread3, NULL) == 0);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 262144) == hipSuccess);
    for (long round = 0; round < 2000; round++) {
        hipStream_t s = NULL;
        CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
        CHECK(fill(d, 262144, PATTERN(1, round), s) == hipSuccess);
        CHECK(check(1, d, 262144, PATTERN(1, round), 0, s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        CHECK(has_passed(1));
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    pthread_join(threads[2], NULL);
    CHECK(has_passed(1));
    CHECK(has_passed(2));
    CHECK(has_passed(3));
    CHECK(has_passed(4));
}
