/* hipGraphInstantiateWithFlags wrongly fails on a graph that allocates or frees, whose executable graph was destroyed,
 * with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G34.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t node_at4 = NULL;
    hipDevice_t found_device;
    CHECK(hipGetDevice(&found_device) == hipSuccess);
    hipMemAllocNodeParams params = {};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    params.poolProps.location.id = found_device;
    params.bytesize = 64;
    CHECK(hipGraphAddMemAllocNode(&node_at4, g, NULL, 0, &params) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipGraphExecDestroy(x) == hipSuccess);
    hipGraphExec_t y = NULL;
    CHECK(hipGraphInstantiateWithFlags(&y, g, 0) == hipSuccess);
}
