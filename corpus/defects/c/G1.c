/* hipGraphLaunch leaves wrong data (device-memory), when called with a graph with several roots, behind work that was
 * not waited for, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G1.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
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

static int holds_only(char *bytes, size_t size, int byte) {
    while (size && ((unsigned char *)bytes)[size - 1] == byte)
        size--;
    return size == 0;
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t node_at6 = NULL;
    hipMemsetParams params = {};
    params.dst = d;
    params.elementSize = 1;
    params.value = 1;
    params.width = 8;
    params.height = 1;
    CHECK(hipGraphAddMemsetNode(&node_at6, g, NULL, 0, &params) == hipSuccess);
    hipGraphNode_t node_at7 = NULL;
    hipMemsetParams params2 = {};
    params2.dst = d + 8;
    params2.elementSize = 1;
    params2.value = 2;
    params2.width = 8;
    params2.height = 1;
    CHECK(hipGraphAddMemsetNode(&node_at7, g, NULL, 0, &params2) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(spin(20000000, s) == hipSuccess);
    CHECK(hipMemsetAsync(d, 9, 64, s) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    char *copy = copy_back(d, 64, NULL);
    CHECK(holds_only(copy, 8, 1));
    CHECK(holds_only(copy + 8, 8, 2));
    CHECK(holds_only(copy + 16, 48, 9));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
