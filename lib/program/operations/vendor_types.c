#include "lib/program/operations/vendor_types.h"

/* clang-format off */
#define MEMBERS(...) (const struct vendor_member[]){__VA_ARGS__, {0}}
#define NO_MEMBERS (const struct vendor_member[]){{0}}
/* clang-format on */

const struct vendor_structure vendor_structures[] = {
    {"uint64_t", 8, MEMBERS({"", 0, 8})},
    {"extent", 12, MEMBERS({"x", 0, 4}, {"y", 4, 4}, {"z", 8, 4}), .is_ours = true},
    {"addresses", 56,
     MEMBERS({"at[0]", 0, 8}, {"at[1]", 8, 8}, {"at[2]", 16, 8}, {"at[3]", 24, 8}, {"at[4]", 32, 8}, {"at[5]", 40, 8},
             {"at[6]", 48, 8}),
     .is_ours = true},

    {"dim3", 12, MEMBERS({"x", 0, 4}, {"y", 4, 4}, {"z", 8, 4})},
    {"hipDeviceProp_t", 792, MEMBERS({"totalGlobalMem", 256, 8}), .before = 600},
    {"hipDeviceProp_t", 1472, MEMBERS({"totalGlobalMem", 288, 8})},
    {"hipMemLocation", 8, MEMBERS({"type", 0, 4}, {"id", 4, 4})},
    {"hipMemAccessDesc", 12, MEMBERS({"location.type", 0, 4}, {"location.id", 4, 4}, {"flags", 8, 4})},
    {"hipMemAllocationProp", 32,
     MEMBERS({"type", 0, 4}, {"requestedHandleType", 4, 4}, {"location.type", 8, 4}, {"location.id", 12, 4})},
    {"hipArrayMapInfo", 152, NO_MEMBERS},
    {"hipPitchedPtr", 32, MEMBERS({"ptr", 0, 8}, {"pitch", 8, 8}, {"xsize", 16, 8}, {"ysize", 24, 8})},
    {"hipExtent", 24, MEMBERS({"width", 0, 8}, {"height", 8, 8}, {"depth", 16, 8})},
    {"hipMemcpy3DParms", 160,
     MEMBERS({"srcPtr.ptr", 32, 8}, {"srcPtr.pitch", 40, 8}, {"srcPtr.xsize", 48, 8}, {"srcPtr.ysize", 56, 8},
             {"dstPtr.ptr", 96, 8}, {"dstPtr.pitch", 104, 8}, {"dstPtr.xsize", 112, 8}, {"dstPtr.ysize", 120, 8},
             {"extent.width", 128, 8}, {"extent.height", 136, 8}, {"extent.depth", 144, 8}, {"kind", 152, 4},
             {"srcArray", 0, 8}, {"srcPos.x", 8, 8}, {"srcPos.y", 16, 8}, {"srcPos.z", 24, 8}, {"dstArray", 64, 8},
             {"dstPos.x", 72, 8}, {"dstPos.y", 80, 8}, {"dstPos.z", 88, 8})},

    {"CUstream", 8, MEMBERS({"", 0, 8})},
    {"CUmemLocation", 8, MEMBERS({"type", 0, 4}, {"id", 4, 4})},
    {"CUmemAccessDesc", 12, MEMBERS({"location.type", 0, 4}, {"location.id", 4, 4}, {"flags", 8, 4})},
    {"CUmemAllocationProp", 32,
     MEMBERS({"type", 0, 4}, {"requestedHandleTypes", 4, 4}, {"location.type", 8, 4}, {"location.id", 12, 4})},
    {"CUarrayMapInfo", 96, NO_MEMBERS},
    {"CUDA_MEMCPY3D", 200,
     MEMBERS({"srcMemoryType", 32, 4}, {"srcHost", 40, 8}, {"srcDevice", 48, 8}, {"srcPitch", 72, 8},
             {"srcHeight", 80, 8}, {"dstMemoryType", 120, 4}, {"dstHost", 128, 8}, {"dstDevice", 136, 8},
             {"dstPitch", 160, 8}, {"dstHeight", 168, 8}, {"WidthInBytes", 176, 8}, {"Height", 184, 8},
             {"Depth", 192, 8})},
    {0},
};

const struct vendor_constant vendor_constants[] = {
    {"NULL", 0},

    {"hipMemPoolAttrReleaseThreshold", POOL_THRESHOLD},

    {"CU_MEMPOOL_ATTR_RELEASE_THRESHOLD", POOL_THRESHOLD},
    {0},
};

const struct vendor_temporary vendor_temporaries[] = {
    {"default_pool", {"hipMemPool_t", "CUmemoryPool"}},
    {"found_device", {"hipDevice_t", "CUdevice"}},
    /* A recorder finds a kernel's addresses by these. */
    {"kernel"},
    {"kernel_arguments"},
    {"kernel_extra"},
    {"peer_context", {NULL, "CUcontext"}},
    {"dst_context", {NULL, "CUcontext"}},
    {"src_context", {NULL, "CUcontext"}},
    {0},
};
