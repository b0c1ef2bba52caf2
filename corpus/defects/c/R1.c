/* A mapping with read-only access can be written, with HIP 7.2.53211 on a software GPU. The memset should fail, or
 * fault the GPU.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include R1.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *p = NULL, byte = 0;
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {.type = hipMemAllocationTypePinned, .location.type = hipMemLocationTypeDevice};
    hipMemAccessDesc desc = {.location.type = hipMemLocationTypeDevice, .flags = hipMemAccessFlagsProtRead};
    CHECK(hipMemAddressReserve((void **)&p, 2 << 20, 0, NULL, 0) == hipSuccess);
    CHECK(hipMemCreate(&h, 2 << 20, &prop, 0) == hipSuccess);
    CHECK(hipMemMap(p, 2 << 20, 0, h, 0) == hipSuccess);
    CHECK(hipMemSetAccess(p, 2 << 20, &desc, 1) == hipSuccess);
    if (hipMemset(p, 7, 4096) == hipSuccess && hipMemcpy(&byte, p, 1, hipMemcpyDeviceToHost) == hipSuccess)
        CHECK(byte != 7);
}
