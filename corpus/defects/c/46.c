/* hipMemGetAccess gives a wrong result on a mapping that a peer has copied from or to, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0. Sizes are for a granularity of 4096 bytes. It needs 2 devices, with
 * peer access.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 46.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

/* Addresses get reused, so a call with a stale one is made only if none of the other ranges lies there now. */
static struct { size_t start, size; } held_ranges[1 << 16];

static size_t held_count;

static int is_vacant(char *address, size_t size, char *own) {
    for (size_t i = 0, first = (size_t)address; i < held_count; i++)
        if (held_ranges[i].start != (size_t)own &&
            (first - held_ranges[i].start < held_ranges[i].size || held_ranges[i].start - first < size))
            return 0;
    return 1;
}

static int hold_range(char *address, size_t size) {
    int is_new = is_vacant(address, size, 0);
    CHECK(held_count < 1 << 16);
    held_ranges[held_count].start = (size_t)address;
    held_ranges[held_count].size = size;
    held_count += address != 0;
    return is_new;
}

static hipError_t synchronize_device(int device) {
    int current = 0;
    hipError_t status = hipGetDevice(&current);
    if (status || current == device)
        return status ? status : hipDeviceSynchronize();
    status = hipSetDevice(device);
    status = status ? status : hipDeviceSynchronize();
    return status ? status : hipSetDevice(current);
}

int main(void) {
    char *p = NULL;
    CHECK(hipMemAddressReserve((void **)&p, 4096, 0, NULL, 0) == hipSuccess);
    CHECK(p && hold_range(p, 4096));
    hipMemGenericAllocationHandle_t h = NULL;
    hipMemAllocationProp prop = {};
    prop.type = hipMemAllocationTypePinned;
    prop.location.type = hipMemLocationTypeDevice;
    prop.requestedHandleType = hipMemHandleTypeNone;
    CHECK(hipMemCreate(&h, 4096, &prop, 0) == hipSuccess);
    CHECK(h != 0);
    CHECK(hipMemMap(p, 4096, 0, h, 0) == hipSuccess);
    hipMemAccessDesc desc[2] = {};
    desc[0].location.type = hipMemLocationTypeDevice;
    desc[0].flags = hipMemAccessFlagsProtReadWrite;
    desc[1].location.type = hipMemLocationTypeDevice;
    desc[1].location.id = 1;
    desc[1].flags = hipMemAccessFlagsProtRead;
    CHECK(hipMemSetAccess(p, 4096, desc, 2) == hipSuccess);
    CHECK(hipSetDevice(1) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    CHECK(d && hold_range(d, 64));
    CHECK(hipMemcpy(d, p, 64, hipMemcpyDeviceToDevice) == hipSuccess);
    unsigned long long access_at10 = 0;
    hipMemLocation location = {};
    location.type = hipMemLocationTypeDevice;
    location.id = 1;
    CHECK(hipMemGetAccess(&access_at10, &location, p) == hipSuccess);
    CHECK(access_at10 == 1);
    CHECK(synchronize_device(1) == hipSuccess);
    _Exit(0); /* Some releases crash at exit if memory is still mapped. */
}
