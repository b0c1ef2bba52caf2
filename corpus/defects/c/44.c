/* The GPU has a memory fault (page-not-present), with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * Sizes are for a granularity of 4096 bytes. It needs 2 devices, with peer access.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 44.c -L/opt/rocm/lib -lamdhip64 && HIP_SKIP_ABORT_ON_GPU_ERROR=0
 * ./a.out */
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
    CHECK(hipMemAddressReserve((void **)&p, 4096, 0, NULL, 0) == hipSuccess);
    CHECK(hipSetDevice(1) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&h, 4096, &prop, 0) == hipSuccess);
    CHECK(hipMemMap(p, 4096, 0, h, 0) == hipSuccess);
    hipMemAccessDesc desc = {};
    desc.location.type = hipMemLocationTypeDevice;
    desc.flags = hipMemAccessFlagsProtReadWrite;
    CHECK(hipMemSetAccess(p, 4096, &desc, 1) == hipSuccess);
    CHECK(hipMemcpyAsync(d, p, 64, hipMemcpyDeviceToDevice, NULL) == hipSuccess);
    CHECK(hipStreamSynchronize(NULL) == hipSuccess);
    CHECK(hipMemUnmap(p, 4096) == hipSuccess);
    CHECK(hipMemAddressFree(p, 4096) == hipSuccess);
    CHECK(hipMemRelease(h) == hipSuccess);
    CHECK(hipFree(d) == hipSuccess);
}
