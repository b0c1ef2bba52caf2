/* hipGraphKernelNodeSetAttribute wrongly fails on a kernel node, and a priority that every device has, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G4.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

static const void *kernel_code(void) {
    const char *source = "extern \"C\" __global__ void hipshake_transfer(char *to, char *from, size_t size) {"
                         "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }";
    static char code[1 << 20];
    hiprtcProgram program;
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    return code;
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipModule_t m = NULL;
    CHECK(hipModuleLoadData(&m, kernel_code()) == hipSuccess);
    hipFunction_t f = NULL;
    CHECK(hipModuleGetFunction(&f, m, "hipshake_transfer") == hipSuccess);
    hipGraphNode_t k = NULL;
    char *src = d + 8;
    size_t size = 8;
    void *arguments[] = {&d, &src, &size};
    hipKernelNodeParams params = {};
    params.func = (void *)f;
    params.gridDim.x = 8;
    params.gridDim.y = params.gridDim.z = 1;
    params.blockDim.x = 256;
    params.blockDim.y = params.blockDim.z = 1;
    params.kernelParams = arguments;
    CHECK(hipGraphAddKernelNode(&k, g, NULL, 0, &params) == hipSuccess);
    hipLaunchAttributeValue value = {};
    CHECK(hipGraphKernelNodeSetAttribute(k, hipLaunchAttributePriority, &value) == hipSuccess);
}
