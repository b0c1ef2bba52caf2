/* hipFreeAsync leaves wrong data (pool-memory), when called with memory in use, on another stream than its
 * allocation's, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 6.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

#define CHECKS 2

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
        "    if (p[i] != pattern(tag, at + i)) verdict[1] = at + i + 1; }"
        "extern \"C\" __global__ void hipshake_spin(size_t nanoseconds) {"
        "  for (size_t passed = 0; passed < nanoseconds; passed += 4000) __builtin_amdgcn_s_sleep(127); }";
    static char code[1 << 20];
    static hipModule_t module;
    hiprtcProgram program;
    hipFunction_t function = NULL;
    CHECK(module || !(hiprtcCreateProgram(&program, source, "kernels.hip", 0, NULL, NULL) ||
                      hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code) ||
                      hipModuleLoadData(&module, code)));
    CHECK(hipModuleGetFunction(&function, module, name) == hipSuccess);
    return function;
}

static char *copy_back(const char *bytes, size_t size, hipStream_t stream) {
    char *copy = (char *)calloc(size, 1);
    CHECK(copy && hipMemcpyAsync(copy, bytes, size, hipMemcpyDefault, stream) == hipSuccess);
    CHECK(hipStreamSynchronize(stream) == hipSuccess);
    return copy;
}

static hipError_t spin(size_t nanoseconds, hipStream_t stream) {
    void *arguments[] = {&nanoseconds};
    return hipModuleLaunchKernel(kernel("hipshake_spin"), 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

/* A tag below 256 stands for that byte over and over. Each PATTERN is a tag for bytes that differ from place to place.
 */
#define PATTERN(number, round) (((size_t)1 << 63) + ((size_t)(number) << 49) + ((size_t)(round) << 26))

static char pattern_byte(size_t tag, size_t at) {
    size_t word = tag + at / 8;
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    return (char)(tag < 256 ? tag : (word ^ word >> 32) >> at % 8 * 8);
}

static hipError_t fill(char *bytes, size_t size, size_t tag, hipStream_t stream) {
    size_t at = 0, items = 65536;
    void *arguments[] = {&bytes, &size, &tag, &at, &items};
    return hipModuleLaunchKernel(kernel("hipshake_fill"), 256, 1, 1, 256, 1, 1, 0, stream, arguments, NULL);
}

/* Whether the bytes hold the tag's pattern, from its position `at` on. */
static int holds(char *bytes, size_t size, size_t tag, size_t at) {
    size_t same = 0;
    while (same < size && ((char *)bytes)[same] == pattern_byte(tag, at + same))
        same++;
    return same == size;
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

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    hipStream_t t = NULL;
    CHECK(hipStreamCreateWithFlags(&t, hipStreamNonBlocking) == hipSuccess);
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    char *a = NULL;
    CHECK(hipMallocAsync((void **)&a, 4096, s) == hipSuccess);
    CHECK(fill(a, 4096, PATTERN(1, 0), s) == hipSuccess);
    CHECK(check(1, a, 4096, PATTERN(1, 0), 0, s) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipStreamWaitEvent(t, e, 0) == hipSuccess);
    CHECK(spin(200000000, t) == hipSuccess);
    CHECK(check(2, a, 4096, PATTERN(1, 0), 0, t) == hipSuccess);
    CHECK(hipFreeAsync(a, t) == hipSuccess);
    char *b = NULL;
    CHECK(hipMallocAsync((void **)&b, 4096, s) == hipSuccess);
    CHECK(fill(b, 4096, PATTERN(2, 0), s) == hipSuccess);
    char *copy = copy_back(b, 4096, s);
    CHECK(holds(copy, 4096, PATTERN(2, 0), 0));
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(has_passed(1));
    CHECK(has_passed(2));
}
