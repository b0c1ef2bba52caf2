/* hipDeviceSynchronize hangs, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G26.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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
    hipStream_t t = NULL;
    CHECK(hipStreamCreateWithFlags(&t, hipStreamDefault) == hipSuccess);
    hipStream_t u = NULL;
    CHECK(hipStreamCreateWithFlags(&u, hipStreamDefault) == hipSuccess);
    hipStream_t v = NULL;
    CHECK(hipStreamCreateWithFlags(&v, hipStreamDefault) == hipSuccess);
    hipStream_t w = NULL;
    CHECK(hipStreamCreateWithFlags(&w, hipStreamDefault) == hipSuccess);
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    CHECK(hipGraphAddEmptyNode(&k, g, NULL, 0) == hipSuccess);
    hipGraphNode_t node_at12 = NULL;
    hipMemsetParams params = {};
    params.dst = d;
    params.elementSize = 1;
    params.width = 8;
    params.height = 1;
    CHECK(hipGraphAddMemsetNode(&node_at12, g, &k, 1, &params) == hipSuccess);
    hipGraphNode_t node_at13 = NULL;
    hipMemsetParams params2 = {};
    params2.dst = d + 8;
    params2.elementSize = 1;
    params2.width = 8;
    params2.height = 1;
    CHECK(hipGraphAddMemsetNode(&node_at13, g, &k, 1, &params2) == hipSuccess);
    for (long round = 0; round < 10; round++) {
        hipGraphExec_t x = NULL;
        CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
        CHECK(spin(20000000, s) == hipSuccess);
        CHECK(hipGraphLaunch(x, s) == hipSuccess);
        CHECK(hipGraphExecDestroy(x) == hipSuccess);
        CHECK(hipEventRecord(e, s) == hipSuccess);
        CHECK(hipStreamWaitEvent(t, e, 0) == hipSuccess);
        for (long round2 = 0; round2 < 4; round2++) {
            CHECK(call_nothing(t) == hipSuccess);
        }
        CHECK(hipStreamWaitEvent(u, e, 0) == hipSuccess);
        for (long round2 = 0; round2 < 4; round2++) {
            CHECK(call_nothing(u) == hipSuccess);
        }
        CHECK(hipStreamWaitEvent(v, e, 0) == hipSuccess);
        for (long round2 = 0; round2 < 4; round2++) {
            CHECK(call_nothing(v) == hipSuccess);
        }
        CHECK(hipStreamWaitEvent(w, e, 0) == hipSuccess);
        for (long round2 = 0; round2 < 4; round2++) {
            CHECK(call_nothing(w) == hipSuccess);
        }
        CHECK(hipDeviceSynchronize() == hipSuccess);
    }
}
