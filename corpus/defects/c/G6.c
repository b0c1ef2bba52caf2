/* hipGraphExecUpdate wrongly fails on a graph that differs only in what may be updated, and sets rows, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G6.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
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

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    CHECK(hipMemset2DAsync(d, 16, 1, 8, 2, s) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    CHECK(hipMemset2DAsync(d, 16, 1, 8, 2, s) == hipSuccess);
    hipGraph_t h = NULL;
    CHECK(hipStreamEndCapture(s, &h) == hipSuccess);
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult update_result;
    CHECK(hipGraphExecUpdate(x, h, &refused_node, &update_result) == hipSuccess);
}
