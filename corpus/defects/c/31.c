/* hipMemMap crashes (SIGSEGV) on a range that runs past its reservation, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 31.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&h, 8192, &prop, 0) == hipSuccess);
    CHECK(hipMemMap(p, 8192, 0, h, 0) !=
          hipSuccess); /* a range that runs past its reservation (CUDA's documentation) */
}
