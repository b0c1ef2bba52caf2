/* hipMemcpy2D wrongly fails on rows of a variable in device code, with HIP 7.2.53211 on a software GPU. This should
 * exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 72.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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
                         "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }"
                         "__device__ char hipshake_symbol[4096];";
    static char code[1 << 20];
    hiprtcProgram program;
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    return code;
}

int main(void) {
    hipModule_t m = NULL;
    CHECK(hipModuleLoadData(&m, kernel_code()) == hipSuccess);
    char *p = NULL;
    size_t p_size = 0;
    CHECK(hipModuleGetGlobal((hipDeviceptr_t *)&p, &p_size, m, "hipshake_symbol") == hipSuccess);
    CHECK(p_size == 4096);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 1024) == hipSuccess);
    CHECK(hipMemcpy2D(d, 256, p, 256, 8, 2, hipMemcpyDeviceToDevice) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
