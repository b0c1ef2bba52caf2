/* hipStreamSynchronize hangs, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 55.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

static hipError_t spin(size_t nanoseconds, hipStream_t stream) {
    void *arguments[] = {&nanoseconds};
    return hipModuleLaunchKernel(kernel("hipshake_spin"), 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

static void do_nothing(void *context) {
    (void)context;
}

static hipError_t call_nothing(hipStream_t stream) {
    return hipLaunchHostFunc(stream, do_nothing, NULL);
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    CHECK(spin(1000, s) == hipSuccess);
    CHECK(hipStreamSynchronize(s) == hipSuccess);
    CHECK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync) == hipSuccess);
    for (long round = 0; round < 4; round++) {
        CHECK(spin(1000000, s) == hipSuccess);
        CHECK(call_nothing(s) == hipSuccess);
        CHECK(hipStreamSynchronize(s) == hipSuccess);
    }
}
