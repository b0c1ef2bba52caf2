/* hipGraphAddMemFreeNode wrongly fails on memory of a capture, of hipGraphAddNode, of a destroyed graph, or that had a
 * free node, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G12.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    char *d = NULL;
    CHECK(hipMallocAsync((void **)&d, 64, s) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    hipGraphNode_t node_at10 = NULL;
    CHECK(hipGraphAddMemFreeNode(&node_at10, h, NULL, 0, d) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
