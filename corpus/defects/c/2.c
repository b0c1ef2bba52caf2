/* hipMemRetainAllocationHandle lets an allocation be freed while the program still holds it, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 2.c -L/opt/rocm/lib -lamdhip64 && ./a.out
 * The finding was seen in the software GPU's driver, where plain calls can't look. This file maps each handle once
 * more before its release, and may pass all the same. */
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

/* A handle that is still held can be mapped, unless the runtime has freed its memory early. */
static hipError_t map_once_more(hipMemGenericAllocationHandle_t handle, size_t size, int device) {
    void *address = NULL;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, device}, hipMemAccessFlagsProtReadWrite};
    hipError_t status = hipMemAddressReserve(&address, size, 0, NULL, 0);
    status = status ? status : hipMemMap(address, size, 0, handle, 0);
    status = status ? status : hipMemSetAccess(address, size, &access, 1);
    return status ? status : hipMemUnmap(address, size);
}

int main(void) {
    char *p = NULL;
    CHECK(hipMemAddressReserve((void **)&p, 4096, 0, NULL, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&h, 4096, &prop, 0) == hipSuccess);
    CHECK(hipMemMap(p, 4096, 0, h, 0) == hipSuccess);
    hipMemGenericAllocationHandle_t k = NULL;
    CHECK(hipMemRetainAllocationHandle(&k, p) == hipSuccess);
    CHECK((size_t)k == (size_t)h);
    CHECK(map_once_more(k, 4096, 0) == hipSuccess);
    CHECK(hipMemRelease(k) == hipSuccess);
    CHECK(hipMemUnmap(p, 4096) == hipSuccess);
    CHECK(hipMemAddressFree(p, 4096) == hipSuccess);
    CHECK(map_once_more(h, 4096, 0) == hipSuccess);
    CHECK(hipMemRelease(h) == hipSuccess);
}
