/* The GPU has a memory fault (page-not-present), with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G11.c -L/opt/rocm/lib -lamdhip64 -lhiprtc &&
 * HIP_SKIP_ABORT_ON_GPU_ERROR=0 ./a.out */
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

#define CHECKS 1

static hipFunction_t kernel(const char *name) {
    const char *source =
        "extern \"C\" __global__ void hipshake_check(char *p, size_t size, size_t tag, size_t at, size_t items,"
        "                                          volatile size_t *verdict) {"
        "  if (blockIdx.x + threadIdx.x == 0) verdict[0] = 1;"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += items)"
        "    if (p[i] != (char)tag) verdict[1] = at + i + 1; }";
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
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipDevice_t found_device;
    CHECK(hipGetDevice(&found_device) == hipSuccess);
    hipMemAllocNodeParams params = {};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    params.poolProps.location.id = found_device;
    params.bytesize = 64;
    CHECK(hipGraphAddMemAllocNode(&k, g, NULL, 0, &params) == hipSuccess);
    char *d = NULL;
    hipMemAllocNodeParams node_allocation;
    CHECK(hipGraphMemAllocNodeGetParams(k, &node_allocation) == hipSuccess);
    d = (char *)node_allocation.dptr;
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    CHECK(hipMemsetAsync(d, 9, 64, s) == hipSuccess);
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    hipGraphNode_t node_at12 = NULL;
    CHECK(hipGraphAddEmptyNode(&node_at12, h, NULL, 0) == hipSuccess);
    hipGraphExec_t y = NULL;
    CHECK(hipGraphInstantiateWithFlags(&y, h, hipGraphInstantiateFlagAutoFreeOnLaunch) == hipSuccess);
    CHECK(hipStreamSynchronize(s) == hipSuccess);
    CHECK(hipGraphLaunch(y, s) == hipSuccess);
    CHECK(check(1, d, 64, 9, 0, s) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipGraphExecDestroy(y) == hipSuccess);
    CHECK(hipGraphExecDestroy(x) == hipSuccess);
    CHECK(hipGraphDestroy(h) == hipSuccess);
    CHECK(hipGraphDestroy(g) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
    CHECK(hipFreeAsync(d, NULL) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(has_passed(1));
}
