/* hipGraphLaunch reads freed memory if a copy node is disabled, which valgrind shows, with HIP 7.2.53211 on a software
 * GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G37.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

int main(void) {
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 1024) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipCtx_t own_context;
    CHECK(hipCtxGetCurrent(&own_context) == hipSuccess);
    HIP_MEMCPY3D memcpy3d = {};
    memcpy3d.dstMemoryType = hipMemoryTypeDevice;
    memcpy3d.dstHost = (void *)d;
    memcpy3d.dstDevice = d;
    memcpy3d.dstPitch = 64;
    memcpy3d.srcMemoryType = hipMemoryTypeDevice;
    memcpy3d.srcHost = (void *)(d + 512);
    memcpy3d.srcDevice = d + 512;
    memcpy3d.srcPitch = 64;
    memcpy3d.WidthInBytes = 57;
    memcpy3d.Height = 2;
    memcpy3d.dstHeight = 2;
    memcpy3d.srcHeight = 2;
    memcpy3d.Depth = 2;
    CHECK(hipDrvGraphAddMemcpyNode(&k, g, NULL, 0, &memcpy3d, own_context) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipGraphLaunch(x, NULL) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipGraphNodeSetEnabled(x, k, 0) == hipSuccess);
    for (long round = 0; round < 20; round++) {
        CHECK(hipGraphLaunch(x, NULL) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
    }
    CHECK(hipGraphExecDestroy(x) == hipSuccess);
    CHECK(hipGraphDestroy(g) == hipSuccess);
    CHECK(hipFree(d) == hipSuccess);
}
