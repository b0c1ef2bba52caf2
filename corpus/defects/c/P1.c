/* hipMemMap wrongly succeeds on a range that is already mapped, with HIP 7.2.53211 on a software GPU. This should exit
 * with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include P1.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    CHECK(hipMemCreate(&h, 8192, &prop, 0) == hipSuccess);
    CHECK(hipMemMap(p, 8192, 0, h, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t k = NULL;
    hipMemAllocationProp prop2 = {};
    prop2.type = hipMemAllocationTypePinned;
    prop2.location.type = hipMemLocationTypeDevice;
    prop2.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&k, 8192, &prop2, 0) == hipSuccess);
    CHECK(hipMemMap(p, 8192, 0, k, 0) != hipSuccess); /* a range that is already mapped (CUDA's documentation) */
    _Exit(0);                                         /* Some releases crash at exit if memory is still mapped. */
}
