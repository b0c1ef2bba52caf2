/* The structures by which the vendors describe a copy, as parts of forms. Streams and graphs share them. */
#pragma once

#define HIP_SLICES_IN(at)                                                                                              \
    at "dstPtr.ptr = $dst, " at "dstPtr.pitch = $dst_pitch, " at "dstPtr.xsize = $width, " at                          \
       "dstPtr.ysize = $dst_rows, " at "srcPtr.ptr = $src, " at "srcPtr.pitch = $src_pitch, " at                       \
       "srcPtr.xsize = $width, " at "srcPtr.ysize = $src_rows, " at "extent.width = $width, " at                       \
       "extent.height = $height, " at "extent.depth = $depth, " at "kind = $direction"
#define HIP_SLICES(more) "&(hipMemcpy3DParms){" HIP_SLICES_IN(".") more "}"
/* What a form that is only read asks of the other members. */
#define FROM_ORIGIN_IN(at)                                                                                             \
    ", " at "srcArray = 0, " at "srcPos.x = 0, " at "srcPos.y = 0, " at "srcPos.z = 0, " at "dstArray = 0, " at        \
    "dstPos.x = 0, " at "dstPos.y = 0, " at "dstPos.z = 0"
#define FROM_ORIGIN FROM_ORIGIN_IN(".")

/* Of a side's two addresses, the driver reads the one that its memory type names. */
#define DRIVER_SIDES(types)                                                                                            \
    ".dstMemoryType = $" types "dst_type, .dstHost = (void *)$dst, .dstDevice = $dst, .dstPitch = $dst_pitch, "        \
    ".srcMemoryType = $" types "src_type, .srcHost = (void *)$src, .srcDevice = $src, .srcPitch = $src_pitch, "        \
    ".WidthInBytes = $width, .Height = $height"
#define DRIVER_DEPTH ", .dstHeight = $dst_rows, .srcHeight = $src_rows, .Depth = $depth"
#define DRIVER_ORIGIN ", .srcXInBytes = 0, .srcY = 0, .dstXInBytes = 0, .dstY = 0"
#define HIP_DRIVER_ROWS "&(hip_Memcpy2D){" DRIVER_SIDES("hip_") "}"
#define HIP_DRIVER_SLICES "&(HIP_MEMCPY3D){" DRIVER_SIDES("hip_") DRIVER_DEPTH "}"
#define READ_DRIVER_ROWS "&(hip_Memcpy2D){" DRIVER_SIDES("hip_") DRIVER_ORIGIN "}"
#define READ_DRIVER_SLICES "&(HIP_MEMCPY3D){" DRIVER_SIDES("hip_") DRIVER_DEPTH DRIVER_ORIGIN ", .srcZ = 0, .dstZ = 0}"
/* For two dimensions too, since cuMemcpy2D may refuse a pitch that cuMemAllocPitch didn't give. */
#define CUDA_SLICES(dst_rows, src_rows, depth)                                                                         \
    "&(CUDA_MEMCPY3D){" DRIVER_SIDES("") ", .dstHeight = " dst_rows ", .srcHeight = " src_rows ", .Depth = " depth "}"

#define SLICES                                                                                                         \
    ARG_DST, ARG_DST_PITCH, ARG_DST_ROWS, ARG_SRC, ARG_SRC_PITCH, ARG_SRC_ROWS, ARG_WIDTH, ARG_HEIGHT, ARG_DEPTH,      \
        ARG_KIND
