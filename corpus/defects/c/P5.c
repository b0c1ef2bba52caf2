/* hipMemcpy3D wrongly fails on rows across adjacent mappings, with HIP 7.2.53211 on a software GPU. This should exit
 * with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include P5.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *p = NULL;
    CHECK(hipMemAddressReserve((void **)&p, 8192, 0, NULL, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&h, 4096, &prop, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t k = NULL;
    hipMemAllocationProp prop2 = {};
    prop2.type = hipMemAllocationTypePinned;
    prop2.location.type = hipMemLocationTypeDevice;
    prop2.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&k, 4096, &prop2, 0) == hipSuccess);
    CHECK(hipMemMap(p, 4096, 0, h, 0) == hipSuccess);
    CHECK(hipMemMap(p + 4096, 4096, 0, k, 0) == hipSuccess);
    hipMemAccessDesc desc = {};
    desc.location.type = hipMemLocationTypeDevice;
    desc.flags = hipMemAccessFlagsProtReadWrite;
    CHECK(hipMemSetAccess(p, 8192, &desc, 1) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 6144) == hipSuccess);
    hipMemcpy3DParms parms = {};
    parms.dstPtr.ptr = p;
    parms.dstPtr.pitch = 1024;
    parms.dstPtr.xsize = 1024;
    parms.dstPtr.ysize = 3;
    parms.srcPtr.ptr = d;
    parms.srcPtr.pitch = 1024;
    parms.srcPtr.xsize = 1024;
    parms.srcPtr.ysize = 3;
    parms.extent.width = 1024;
    parms.extent.height = 3;
    parms.extent.depth = 2;
    parms.kind = hipMemcpyDeviceToDevice;
    CHECK(hipMemcpy3D(&parms) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    _Exit(0); /* Some releases crash at exit if memory is still mapped. */
}
