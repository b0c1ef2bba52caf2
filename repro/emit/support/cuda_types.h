/* CUDA's words for what the other pieces need. repro/emit/library.h says how these files are used. */

#include <cuda.h>

typedef CUresult status_t;

typedef CUstream stream_t;

typedef CUdeviceptr address_t;

static const char *status_name(status_t status) {
    const char *name = NULL;
    return cuGetErrorName(status, &name) == CUDA_SUCCESS ? name : "an unknown status";
}

typedef CUmemAllocationProp properties_t;

#define PROPERTIES(kind, place, device, handles)                                                                       \
    (&(CUmemAllocationProp){.type = (kind), .location = {place, device}, .requestedHandleTypes = (handles)})

#define PINNED_ON(device)                                                                                              \
    PROPERTIES(CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_LOCATION_TYPE_DEVICE, device, CU_MEM_HANDLE_TYPE_NONE)

#define SHAREABLE_ON(device)                                                                                           \
    PROPERTIES(CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_LOCATION_TYPE_DEVICE, device,                                     \
               CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)

/* For two dimensions too, since cuMemcpy2D may refuse a pitch that cuMemAllocPitch didn't give. */
#define COPY_3D(dst_type, dst, dst_pitch, dst_rows, src_type, src, src_pitch, src_rows, width, height, depth)          \
    (&(CUDA_MEMCPY3D){.dstMemoryType = (dst_type),                                                                     \
                      .dstHost = (dst_type) == CU_MEMORYTYPE_HOST ? (void *)(dst) : NULL,                              \
                      .dstDevice = (dst_type) == CU_MEMORYTYPE_HOST ? 0 : (dst),                                       \
                      .dstPitch = (dst_pitch),                                                                         \
                      .dstHeight = (dst_rows),                                                                         \
                      .srcMemoryType = (src_type),                                                                     \
                      .srcHost = (src_type) == CU_MEMORYTYPE_HOST ? (void *)(src) : NULL,                              \
                      .srcDevice = (src_type) == CU_MEMORYTYPE_HOST ? 0 : (src),                                       \
                      .srcPitch = (src_pitch),                                                                         \
                      .srcHeight = (src_rows),                                                                         \
                      .WidthInBytes = (width),                                                                         \
                      .Height = (height),                                                                              \
                      .Depth = (depth)})
