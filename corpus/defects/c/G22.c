/* hipGraphLaunch leaves wrong data (device-memory), when called with work that is captured from a function whose name
 * starts with hipDrv, with HIP 7.2.53211 on a software GPU. This should exit with status 0. It needs HIP 7.2 or later.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G22.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

static char *copy_back(const char *bytes, size_t size, hipStream_t stream) {
    char *copy = (char *)calloc(size, 1);
    CHECK(copy && hipMemcpyAsync(copy, bytes, size, hipMemcpyDefault, stream) == hipSuccess);
    CHECK(hipStreamSynchronize(stream) == hipSuccess);
    return copy;
}

static const void *kernel_code(void) {
    const char *source = "extern \"C\" __global__ void hipshake_transfer(char *to, char *from, size_t size) {"
                         "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }";
    static char code[1 << 20];
    hiprtcProgram program;
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    return code;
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
    hipModule_t m = NULL;
    CHECK(hipModuleLoadData(&m, kernel_code()) == hipSuccess);
    hipFunction_t f = NULL;
    CHECK(hipModuleGetFunction(&f, m, "hipshake_transfer") == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    char *src = d + 8;
    size_t size = 8;
    void *arguments[] = {&d, &src, &size};
    HIP_LAUNCH_CONFIG config = {};
    config.gridDimX = 8;
    config.gridDimY = 1;
    config.gridDimZ = 1;
    config.blockDimX = 256;
    config.blockDimY = 1;
    config.blockDimZ = 1;
    config.hStream = s;
    CHECK(hipDrvLaunchKernelEx(&config, f, arguments, NULL) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipMemsetAsync(d, 1, 64, s) == hipSuccess);
    CHECK(hipMemsetAsync(d + 8, 2, 8, s) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    char *copy = copy_back(d, 8, s);
    CHECK(holds_only(copy, 8, 2));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
