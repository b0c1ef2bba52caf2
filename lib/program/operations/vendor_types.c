#include "lib/program/operations/vendor_types.h"

#include "lib/base/text.h"

#include <string.h>

/* clang-format off */
#define MEMBERS(...) (const struct vendor_member[]){__VA_ARGS__, {0}}
#define NO_MEMBERS (const struct vendor_member[]){{0}}
/* clang-format on */

const struct vendor_structure vendor_structures[] = {
    {"uint64_t", 8, MEMBERS({"", 0, 8})},
    {"size_t", 8, MEMBERS({"", 0, 8})},
    {"uint32_t", 4, MEMBERS({"", 0, 4})},
    {"int", 4, MEMBERS({"", 0, 4})},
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
    {"hipGraphNode_t", 8, MEMBERS({"", 0, 8})},
    {"hipDeviceptr_t", 8, MEMBERS({"", 0, 8})},
    {"hipStreamCaptureMode", 4, MEMBERS({"", 0, 4})},
    {"hipMemRangeAttribute", 4, MEMBERS({"", 0, 4})},
    {"hipPointer_attribute", 4, MEMBERS({"", 0, 4})},
    {"hip_Memcpy2D", 128,
     MEMBERS({"dstMemoryType", 72, 4}, {"dstHost", 80, 8}, {"dstDevice", 88, 8}, {"dstPitch", 104, 8},
             {"srcMemoryType", 16, 4}, {"srcHost", 24, 8}, {"srcDevice", 32, 8}, {"srcPitch", 48, 8},
             {"WidthInBytes", 112, 8}, {"Height", 120, 8}, {"srcXInBytes", 0, 8}, {"srcY", 8, 8}, {"dstXInBytes", 56, 8}, {"dstY", 64, 8})},
    {"HIP_MEMCPY3D", 184,
     MEMBERS({"dstMemoryType", 112, 4}, {"dstHost", 120, 8}, {"dstDevice", 128, 8}, {"dstPitch", 144, 8},
             {"srcMemoryType", 32, 4}, {"srcHost", 40, 8}, {"srcDevice", 48, 8}, {"srcPitch", 64, 8},
             {"WidthInBytes", 160, 8}, {"Height", 168, 8}, {"dstHeight", 152, 8}, {"srcHeight", 72, 8},
             {"Depth", 176, 8}, {"srcXInBytes", 0, 8}, {"srcY", 8, 8}, {"srcZ", 16, 8}, {"dstXInBytes", 80, 8}, {"dstY", 88, 8}, {"dstZ", 96, 8})},
    {"hipMemPoolProps", 88,
     MEMBERS({"allocType", 0, 4}, {"handleTypes", 4, 4}, {"location.type", 8, 4}, {"location.id", 12, 4})},
    {"hipKernelNodeParams", 64,
     MEMBERS({"func", 24, 8}, {"kernelParams", 48, 8}, {"gridDim.x", 32, 4}, {"gridDim.y", 36, 4}, {"gridDim.z", 40, 4},
             {"blockDim.x", 0, 4}, {"blockDim.y", 4, 4}, {"blockDim.z", 8, 4}, {"extra", 16, 8})},
    {"hipMemsetParams", 48,
     MEMBERS({"dst", 0, 8}, {"elementSize", 8, 4}, {"value", 32, 4}, {"width", 40, 8}, {"height", 16, 8},
             {"pitch", 24, 8})},
    {"hipHostNodeParams", 16, MEMBERS({"fn", 0, 8}, {"userData", 8, 8})},
    {"hipMemAllocNodeParams", 120,
     MEMBERS({"poolProps.allocType", 0, 4}, {"poolProps.location.type", 8, 4}, {"poolProps.location.id", 12, 4},
             {"bytesize", 104, 8}, {"dptr", 112, 8})},
    {"hipGraphNodeParams", 256,
     MEMBERS({"type", 0, 4}, {"kernel.func", 40, 8}, {"kernel.kernelParams", 64, 8}, {"kernel.gridDim.x", 48, 4},
             {"kernel.gridDim.y", 52, 4}, {"kernel.gridDim.z", 56, 4}, {"kernel.blockDim.x", 16, 4},
             {"kernel.blockDim.y", 20, 4}, {"kernel.blockDim.z", 24, 4}, {"memcpy.copyParams.dstPtr.ptr", 128, 8},
             {"memcpy.copyParams.dstPtr.pitch", 136, 8}, {"memcpy.copyParams.dstPtr.xsize", 144, 8},
             {"memcpy.copyParams.dstPtr.ysize", 152, 8}, {"memcpy.copyParams.srcPtr.ptr", 64, 8},
             {"memcpy.copyParams.srcPtr.pitch", 72, 8}, {"memcpy.copyParams.srcPtr.xsize", 80, 8},
             {"memcpy.copyParams.srcPtr.ysize", 88, 8}, {"memcpy.copyParams.extent.width", 160, 8},
             {"memcpy.copyParams.extent.height", 168, 8}, {"memcpy.copyParams.extent.depth", 176, 8},
             {"memcpy.copyParams.kind", 184, 4}, {"memset.dst", 16, 8}, {"memset.elementSize", 24, 4},
             {"memset.value", 48, 4}, {"memset.width", 56, 8}, {"memset.height", 32, 8}, {"memset.pitch", 40, 8},
             {"host.fn", 16, 8}, {"host.userData", 24, 8}, {"graph.graph", 16, 8}, {"eventWait.event", 16, 8},
             {"eventRecord.event", 16, 8}, {"free.dptr", 16, 8}, {"alloc.poolProps.allocType", 16, 4},
             {"alloc.poolProps.location.type", 24, 4}, {"alloc.poolProps.location.id", 28, 4},
             {"alloc.bytesize", 120, 8}, {"alloc.dptr", 128, 8}, {"kernel.extra", 32, 8}, {"memcpy.copyParams.srcArray", 32, 8}, {"memcpy.copyParams.srcPos.x", 40, 8}, {"memcpy.copyParams.srcPos.y", 48, 8}, {"memcpy.copyParams.srcPos.z", 56, 8}, {"memcpy.copyParams.dstArray", 96, 8}, {"memcpy.copyParams.dstPos.x", 104, 8}, {"memcpy.copyParams.dstPos.y", 112, 8}, {"memcpy.copyParams.dstPos.z", 120, 8})},
    {"hipGraphInstantiateParams", 32, MEMBERS({"flags", 8, 8})},
    {"hipLaunchAttributeValue", 64, MEMBERS({"priority", 0, 4}, {"syncPolicy", 0, 4})},
    {"hipLaunchConfig_t", 56,
     MEMBERS({"gridDim.x", 0, 4}, {"gridDim.y", 4, 4}, {"gridDim.z", 8, 4}, {"blockDim.x", 12, 4},
             {"blockDim.y", 16, 4}, {"blockDim.z", 20, 4}, {"dynamicSmemBytes", 24, 8}, {"stream", 32, 8})},
    {"HIP_LAUNCH_CONFIG", 56,
     MEMBERS({"gridDimX", 0, 4}, {"gridDimY", 4, 4}, {"gridDimZ", 8, 4}, {"blockDimX", 12, 4}, {"blockDimY", 16, 4},
             {"blockDimZ", 20, 4}, {"sharedMemBytes", 24, 4}, {"hStream", 32, 8})},
    {"hipFuncAttributes", 56,
     MEMBERS({"maxThreadsPerBlock", 28, 4}, {"sharedSizeBytes", 48, 8}, {"localSizeBytes", 16, 8})},
    {"hipPointerAttribute_t", 32, MEMBERS({"type", 0, 4}, {"device", 4, 4}, {"devicePointer", 8, 8})},
    {"hipIpcMemHandle_t", 64, NO_MEMBERS},
    {"hipIpcEventHandle_t", 64, NO_MEMBERS},
    {"hipMemPoolPtrExportData", 64, NO_MEMBERS},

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
    {"CUgraphNode", 8, MEMBERS({"", 0, 8})},
    {"CUmemPoolProps", 88,
     MEMBERS({"allocType", 0, 4}, {"handleTypes", 4, 4}, {"location.type", 8, 4}, {"location.id", 12, 4})},
    {"CUDA_KERNEL_NODE_PARAMS", 72,
     MEMBERS({"func", 0, 8}, {"kernelParams", 40, 8}, {"gridDimX", 8, 4}, {"gridDimY", 12, 4}, {"gridDimZ", 16, 4},
             {"blockDimX", 20, 4}, {"blockDimY", 24, 4}, {"blockDimZ", 28, 4})},
    {"CUDA_MEMSET_NODE_PARAMS", 40,
     MEMBERS({"dst", 0, 8}, {"elementSize", 20, 4}, {"value", 16, 4}, {"width", 24, 8}, {"height", 32, 8},
             {"pitch", 8, 8})},
    {"CUDA_HOST_NODE_PARAMS", 16, MEMBERS({"fn", 0, 8}, {"userData", 8, 8})},
    {"CUDA_MEM_ALLOC_NODE_PARAMS", 120,
     MEMBERS({"poolProps.allocType", 0, 4}, {"poolProps.location.type", 8, 4}, {"poolProps.location.id", 12, 4},
             {"bytesize", 104, 8}, {"dptr", 112, 8})},
    {"CUlaunchAttributeValue", 64, MEMBERS({"priority", 0, 4}, {"syncPolicy", 0, 4})},
    {"CUgraphExecUpdateResultInfo", 24, NO_MEMBERS},
    {"CUipcMemHandle", 64, NO_MEMBERS},
    {"CUipcEventHandle", 64, NO_MEMBERS},
    {"CUmemPoolPtrExportData", 64, NO_MEMBERS},
    {0},
};

const struct vendor_constant vendor_constants[] = {
    {"NULL", 0},

    {"hipMemPoolAttrReleaseThreshold", POOL_THRESHOLD},
    {"hipMemAttachGlobal", 1},
    {"hipMemAllocationTypePinned", 1},
    {"hipMemLocationTypeDevice", 1},
    {"hipMemLocationTypeHost", 2},
    {"hipMemAccessFlagsProtReadWrite", 3},
    {"hipMemHandleTypePosixFileDescriptor", 1},
    {"hipMemcpyDefault", 4},
    {"hipGraphMemAttrUsedMemHigh", 1},
    {"hipLaunchAttributePriority", 8},
    {"hipLaunchAttributeSynchronizationPolicy", 3},
    {"hipFuncAttributeMaxDynamicSharedMemorySize", 8},
    {"hipFuncCachePreferShared", 1},
    {"hipSharedMemBankSizeFourByte", 1},
    {"hipStreamWaitValueEq", 1},
    {"hipDevP2PAttrAccessSupported", 1},
    {"HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS", 6},
    {"hipGraphNodeTypeKernel", 0},
    {"hipGraphNodeTypeMemcpy", 1},
    {"hipGraphNodeTypeMemset", 2},
    {"hipGraphNodeTypeHost", 3},
    {"hipGraphNodeTypeGraph", 4},
    {"hipGraphNodeTypeWaitEvent", 6},
    {"hipGraphNodeTypeEventRecord", 7},
    {"hipGraphNodeTypeMemAlloc", 10},
    {"hipGraphNodeTypeMemFree", 11},

    {"CU_MEMPOOL_ATTR_RELEASE_THRESHOLD", POOL_THRESHOLD},
    {"CU_MEM_ATTACH_GLOBAL", 1},
    {"CU_MEM_ALLOCATION_TYPE_PINNED", 1},
    {"CU_MEM_LOCATION_TYPE_DEVICE", 1},
    {"CU_MEM_ACCESS_FLAGS_PROT_READWRITE", 3},
    {"CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR", 1},
    {"CU_GRAPH_MEM_ATTR_USED_MEM_HIGH", 1},
    {"CU_LAUNCH_ATTRIBUTE_PRIORITY", 8},
    {"CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY", 3},
    {"CU_STREAM_WAIT_VALUE_EQ", 1},
    {"CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED", 2},
    {"CU_POINTER_ATTRIBUTE_SYNC_MEMOPS", 6},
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
    {"own_context", {"hipCtx_t", "CUcontext"}},
    {"host_function", {"hipHostFn_t", "CUhostFn"}},
    {"stream_callback", {"hipStreamCallback_t", "CUstreamCallback"}},
    {"capture_id", {"unsigned long long", "cuuint64_t"}},
    {"capture_status", {"hipStreamCaptureStatus", "CUstreamCaptureStatus"}},
    {"open_graph", {"hipGraph_t", "CUgraph"}},
    {"their_nodes", {"const hipGraphNode_t *", "const CUgraphNode *"}},
    {"node_count", {"size_t", "size_t"}},
    {"captured_graph", .given_by = OP_CAPTURE_GRAPH},
    {"last_nodes", .given_by = OP_CAPTURE_LAST_NODE, .length = "node_count"},
    {"node_address", .given_by = OP_NODE_MEMORY},
    {"refused_node", {"hipGraphNode_t"}},
    {"update_result", {"hipGraphExecUpdateResult"}},
    {"update_info", {NULL, "CUgraphExecUpdateResultInfo"}, .is_structure = true},
    {"node_allocation", {"hipMemAllocNodeParams", "CUDA_MEM_ALLOC_NODE_PARAMS"}, .is_structure = true},
    {"code_image", {"const void *", "const void *"}},
    {"library_kernel", {NULL, "CUkernel"}},
    {"transfer_list", {"void **", "void **"}},
    {"memory_handle", {"hipIpcMemHandle_t", "CUipcMemHandle"}, .is_structure = true},
    {"event_handle", {"hipIpcEventHandle_t", "CUipcEventHandle"}, .is_structure = true},
    {"pointer_handle", {"hipMemPoolPtrExportData", "CUmemPoolPtrExportData"}, .is_structure = true},
    {"pitched_pointer", {"hipPitchedPtr"}, .is_structure = true},
    {"wanted_device", {"hipDeviceProp_t"}, .is_structure = true},
    {"state_flags", {"unsigned", "unsigned"}},
    {"cache_config", {"hipFuncCache_t"}},
    {"bank_config", {"hipSharedMemConfig"}},
    {"some_room", {"void *", "void *"}},
    {"whole_word", {"size_t", "size_t"}},
    {0},
};

/* No release between 6.1 and 6.3, or between 6.4 and 7.2, has been tested, so each counts as the one before it. */
static const struct {
    int since;
    const char *names;
} recent_functions[] = {
    {603, " hipGraphAddNode hipGraphExecNodeSetParams hipGraphInstantiateWithParams hipStreamBeginCaptureToGraph "
          "hipGetFuncBySymbol"
          " hipGetProcAddress hipDrvGraphAddMemFreeNode hipDrvGraphAddMemcpyNode hipDrvGraphExecMemcpyNodeSetParams"
          " hipDrvGraphMemcpyNodeSetParams hipMalloc3D hipMemAllocPitch hipCtxGetDevice hipExtMallocWithFlags "},
    {604, " hipEventRecordWithFlags hipGraphExecGetFlags hipGraphNodeSetParams "},
    {702, " hipDrvLaunchKernelEx hipLaunchKernelExC hipGetDriverEntryPoint hipLibraryLoadData hipLibraryUnload "
          "hipLibraryGetKernel"
          " hipLibraryGetKernelCount hipLibraryEnumerateKernels hipModuleGetFunctionCount hipMemAdvise_v2 "
          "hipMemPrefetchAsync_v2"
          " hipMemsetD2D8 hipMemsetD2D8Async hipStreamGetId hipStreamGetAttribute hipStreamSetAttribute "
          "hipStreamCopyAttributes "},
};

int vendor_function_since(const char *symbol) {
    char word[80];
    TEXT_SET(word, " %s ", symbol);
    for (size_t i = 0; i < sizeof recent_functions / sizeof *recent_functions; i++)
        if (strstr(recent_functions[i].names, word))
            return recent_functions[i].since;
    return strstr(symbol, "_spt") ? 603 : 0;
}
