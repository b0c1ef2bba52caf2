/* hipMemSetAccess wrongly fails on some of a reservation's mappings, whose sizes differ, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 42.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    CHECK(hipMemAddressReserve((void **)&p, 12288, 0, NULL, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t wide = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&wide, 8192, &prop, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t narrow = NULL;
    hipMemAllocationProp prop2 = {};
    prop2.type = hipMemAllocationTypePinned;
    prop2.location.type = hipMemLocationTypeDevice;
    prop2.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&narrow, 4096, &prop2, 0) == hipSuccess);
    CHECK(hipMemMap(p + 8192, 4096, 0, narrow, 0) == hipSuccess);
    CHECK(hipMemMap(p, 8192, 0, wide, 0) == hipSuccess);
    hipMemAccessDesc desc = {};
    desc.location.type = hipMemLocationTypeDevice;
    desc.flags = hipMemAccessFlagsProtReadWrite;
    CHECK(hipMemSetAccess(p, 8192, &desc, 1) == hipSuccess);
    hipMemAccessDesc desc2 = {};
    desc2.location.type = hipMemLocationTypeDevice;
    desc2.flags = hipMemAccessFlagsProtReadWrite;
    CHECK(hipMemSetAccess(p + 8192, 4096, &desc2, 1) == hipSuccess);
    _Exit(0); /* Some releases crash at exit if memory is still mapped. */
}
