/* hipGraphLaunch leaves wrong data (pinned-memory), when called with a graph that calls a host function, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G14.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

static hipFunction_t kernel(const char *name) {
    const char *source =
        "__device__ char pattern(size_t tag, size_t at) {"
        "  size_t word = tag + at / 8; word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;"
        "  return tag < 256 ? tag : (word ^ word >> 32) >> at % 8 * 8; }"
        "extern \"C\" __global__ void hipshake_fill(char *p, size_t size, size_t tag, size_t at, size_t items) {"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += items) p[i] = pattern(tag, at + i); }"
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

static void mark_bytes(void *bytes) {
    memset(bytes, 0x4d, 8);
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *b = NULL;
    CHECK(hipHostMalloc((void **)&b, 16, hipHostMallocPortable | hipHostMallocMapped) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipHostNodeParams params = {mark_bytes, (void *)b};
    CHECK(hipGraphAddHostNode(&k, g, NULL, 0, &params) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(fill(b, 16, PATTERN(1, 0), s) == hipSuccess);
    CHECK(spin(20000000, s) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    hipHostNodeParams params2 = {mark_bytes, (void *)(b + 8)};
    CHECK(hipGraphExecHostNodeSetParams(x, k, &params2) == hipSuccess);
    char *copy = copy_back(b, 16, s);
    CHECK(holds(copy, 8, 77, 0));
    CHECK(holds(copy + 8, 8, PATTERN(1, 0), 8));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
