/* hipGraphMemcpyNodeGetParams crashes (SIGSEGV) on a node of the kind that it asks about, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G15.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipMemcpy3DParms parms = {};
    parms.dstPtr.ptr = d;
    parms.dstPtr.pitch = 16;
    parms.dstPtr.xsize = 8;
    parms.dstPtr.ysize = 2;
    parms.srcPtr.ptr = d + 32;
    parms.srcPtr.pitch = 16;
    parms.srcPtr.xsize = 8;
    parms.srcPtr.ysize = 2;
    parms.extent.width = 8;
    parms.extent.height = 2;
    parms.extent.depth = 1;
    parms.kind = hipMemcpyDeviceToDevice;
    CHECK(hipGraphAddMemcpyNode(&k, g, NULL, 0, &parms) == hipSuccess);
    HIP_MEMCPY3D memcpy3d = {};
    memcpy3d.dstMemoryType = hipMemoryTypeDevice;
    memcpy3d.dstHost = (void *)d;
    memcpy3d.dstDevice = d;
    memcpy3d.dstPitch = 16;
    memcpy3d.srcMemoryType = hipMemoryTypeDevice;
    memcpy3d.srcHost = (void *)(d + 32);
    memcpy3d.srcDevice = d + 32;
    memcpy3d.srcPitch = 16;
    memcpy3d.WidthInBytes = 4;
    memcpy3d.Height = 2;
    memcpy3d.dstHeight = 2;
    memcpy3d.srcHeight = 2;
    memcpy3d.Depth = 1;
    CHECK(hipDrvGraphMemcpyNodeSetParams(k, &memcpy3d) == hipSuccess);
    hipMemcpy3DParms properties_at9 = {};
    CHECK(hipGraphMemcpyNodeGetParams(k, &properties_at9) == hipSuccess);
    CHECK(properties_at9.extent.width == 4);
    CHECK(properties_at9.extent.height == 2);
}
