/* HIP's words for what the other pieces need. repro/emit/library.h says how these files are used. */

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h> /* with compile_kernels */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef hipError_t status_t;

typedef hipStream_t stream_t;

typedef char *address_t;

static const char *status_name(status_t status) {
    return hipGetErrorName(status);
}

#ifndef hipStreamLegacy
#define hipStreamLegacy ((hipStream_t)1)
#endif

#if HIP_VERSION < 50300000
/* These headers are older than any runtime with working VMM, and order the fields differently. */
#define hipMemAllocationProp struct allocation_properties
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
struct allocation_properties {
    hipMemAllocationType type;
    hipMemAllocationHandleType requestedHandleType;
    hipMemLocation location;
    void *unused[2];
};
#endif

#define PINNED_ON(device, handles)                                                                                     \
    (&(hipMemAllocationProp){.type = hipMemAllocationTypePinned,                                                       \
                             .location = {hipMemLocationTypeDevice, device},                                           \
                             .requestedHandleType = (handles)})

typedef struct {
    unsigned x, y, z;
} extent;

typedef struct {
    address_t at[7];
} addresses;
