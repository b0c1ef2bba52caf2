/* HIP's words for what the other pieces need. repro/emit/library.h says how these files are used. */

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h> /* with compile_kernels */

typedef hipError_t status_t;

typedef hipStream_t stream_t;

typedef char *address_t;

static const char *status_name(status_t status) {
    return hipGetErrorName(status);
}

#ifndef hipStreamLegacy
#define hipStreamLegacy ((hipStream_t)1)
#endif

#if HIP_VERSION >= 50300000
typedef hipMemAllocationProp properties_t;
#else /* These headers are older than any runtime with working VMM, and order the fields differently. */
typedef struct {
    hipMemAllocationType type;
    hipMemAllocationHandleType requestedHandleType;
    hipMemLocation location;
    void *unused[2];
} properties_t;
#endif

#define PROPERTIES(kind, place, device, handles)                                                                       \
    ((hipMemAllocationProp *)&(properties_t){                                                                          \
        .type = (kind), .location = {place, device}, .requestedHandleType = (handles)})

#define PINNED_ON(device) PROPERTIES(hipMemAllocationTypePinned, hipMemLocationTypeDevice, device, hipMemHandleTypeNone)

#define SHAREABLE_ON(device)                                                                                           \
    PROPERTIES(hipMemAllocationTypePinned, hipMemLocationTypeDevice, device, hipMemHandleTypePosixFileDescriptor)

#define COPY_3D(dst, dst_pitch, dst_rows, src, src_pitch, src_rows, width, height, depth, direction)                   \
    (&(hipMemcpy3DParms){.dstPtr = {dst, dst_pitch, width, dst_rows},                                                  \
                         .srcPtr = {src, src_pitch, width, src_rows},                                                  \
                         .extent = {width, height, depth},                                                             \
                         .kind = (direction)})
