/* hipDrvLaunchKernelEx crashes (SIGSEGV) on a configuration that names the per-thread stream, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0. It needs HIP 7.2 or later.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 59.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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
    hipModule_t m = NULL;
    CHECK(hipModuleLoadData(&m, kernel_code()) == hipSuccess);
    hipFunction_t f = NULL;
    CHECK(hipModuleGetFunction(&f, m, "hipshake_transfer") == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 128) == hipSuccess);
    char *src = d + 64;
    size_t size = 64;
    void *arguments[] = {&d, &src, &size};
    HIP_LAUNCH_CONFIG config = {};
    config.gridDimX = 8;
    config.gridDimY = 1;
    config.gridDimZ = 1;
    config.blockDimX = 256;
    config.blockDimY = 1;
    config.blockDimZ = 1;
    config.hStream = hipStreamPerThread;
    CHECK(hipDrvLaunchKernelEx(&config, f, arguments, NULL) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
