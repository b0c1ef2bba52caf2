/* hipStreamWaitEvent crashes (SIGSEGV) on the legacy stream, with HIP 7.2.53211 on a software GPU. This should exit
 * with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 7.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

#ifndef hipStreamLegacy
#define hipStreamLegacy ((hipStream_t)1)
#endif

#define CHECKS 1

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
    CHECK(hipModuleGetFunction(&function, module, name) == hipSuccess);
    return function;
}

static hipError_t note_readiness(hipError_t status, int *is_ready) {
    *is_ready = status == hipSuccess;
    return status == hipErrorNotReady ? hipSuccess : status;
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

int main(void) {
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 4096) == hipSuccess);
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    CHECK(fill(d, 4096, PATTERN(1, 0), hipStreamLegacy) == hipSuccess);
    CHECK(hipEventRecord(e, hipStreamLegacy) == hipSuccess);
    CHECK(hipStreamWaitEvent(s, e, 0) == hipSuccess);
    CHECK(check(1, d, 4096, PATTERN(1, 0), 0, s) == hipSuccess);
    CHECK(hipStreamSynchronize(hipStreamLegacy) == hipSuccess);
    int query_at12 = 0;
    CHECK(note_readiness(hipStreamQuery(hipStreamLegacy), &query_at12) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(has_passed(1));
}
