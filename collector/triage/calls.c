#include "collector/triage/triage.h"
#include "lib/program/operation.h"

#include <string.h>

static const struct {
    const char *call;
    enum operation_id op;
} calls[] = {
    {"hipGetDeviceCount", OP_DEVICE_COUNT},
    {"hipGetDeviceProperties", OP_DEVICE_PROPERTIES},
    {"hipGetDevicePropertiesR0600", OP_DEVICE_PROPERTIES},
    {"hipSetDevice", OP_SET_DEVICE},
    {"hipDeviceSynchronize", OP_DEVICE_SYNC},
    {"hipMalloc", OP_MALLOC},
    {"hipFree", OP_FREE},
    {"hipHostMalloc", OP_HOST_ALLOC},
    {"hipHostFree", OP_HOST_FREE},
    {"hipMemset", OP_MEMSET},
    {"hipMemsetAsync", OP_MEMSET_ASYNC},
    {"hipMemcpy", OP_COPY},
    {"hipMemcpyAsync", OP_COPY_ASYNC},
    {"hipModuleLoadData", OP_LOAD_KERNELS},
    {"hipStreamCreate", OP_STREAM_CREATE},
    {"hipStreamCreateWithFlags", OP_STREAM_CREATE},
    {"hipStreamCreateWithPriority", OP_STREAM_CREATE},
    {"hipStreamSynchronize", OP_STREAM_SYNC},
    {"hipStreamDestroy", OP_STREAM_DESTROY},
    {"hipStreamWaitEvent", OP_STREAM_WAIT},
    {"hipEventCreate", OP_EVENT_CREATE},
    {"hipEventCreateWithFlags", OP_EVENT_CREATE},
    {"hipEventRecord", OP_EVENT_RECORD},
    {"hipEventSynchronize", OP_EVENT_SYNC},
    {"hipEventDestroy", OP_EVENT_DESTROY},
    {"hipMemAddressReserve", OP_RESERVE},
    {"hipMemAddressFree", OP_ADDRESS_FREE},
    {"hipMemCreate", OP_CREATE},
    {"hipMemRelease", OP_RELEASE},
    {"hipMemRetainAllocationHandle", OP_RETAIN},
    {"hipMemMap", OP_MAP},
    {"hipMemUnmap", OP_UNMAP},
    {"hipMemSetAccess", OP_SET_ACCESS},
    {"hipMemGetAccess", OP_GET_ACCESS},
    {"hipMemExportToShareableHandle", OP_EXPORT},
    {"hipMemImportFromShareableHandle", OP_IMPORT},
    {"hipMemGetInfo", OP_MEM_INFO},
    {"hipDeviceCanAccessPeer", OP_CAN_ACCESS_PEER},
    {"hipDeviceEnablePeerAccess", OP_PEER_ENABLE},
    {"hipDeviceDisablePeerAccess", OP_PEER_DISABLE},
    {"hipMemGetAllocationGranularity", OP_GRANULARITY},
    {"hipMemGetAllocationPropertiesFromHandle", OP_HANDLE_PROPERTIES},
    {"hipMemMapArrayAsync", OP_MAP_ARRAY},
    {"hipMallocPitch", OP_MALLOC_PITCH},
    {"hipMallocAsync", OP_MALLOC_ASYNC},
    {"hipFreeAsync", OP_FREE_ASYNC},
    {"hipMemPoolTrimTo", OP_POOL_TRIM},
    {"hipMemPoolGetAttribute", OP_POOL_GET},
    {"hipMemcpyPeer", OP_COPY_PEER},
    {"hipMemcpyPeerAsync", OP_COPY_PEER_ASYNC},
    {"hipMemcpy2D", OP_COPY_2D},
    {"hipMemcpy2DAsync", OP_COPY_2D_ASYNC},
    {"hipMemcpy3D", OP_COPY_3D},
    {"hipMemcpy3DAsync", OP_COPY_3D_ASYNC},
    {"hipMemset2D", OP_MEMSET_2D},
    {"hipMemset2DAsync", OP_MEMSET_2D_ASYNC},
    {"hipMemset3D", OP_MEMSET_3D},
    {"hipMemset3DAsync", OP_MEMSET_3D_ASYNC},
    {"hipStreamQuery", OP_STREAM_QUERY},
    {"hipEventQuery", OP_EVENT_QUERY},
    {"hipStreamBeginCapture", OP_CAPTURE_BEGIN},
    {"hipStreamEndCapture", OP_CAPTURE_END},
    {"hipGraphInstantiate", OP_GRAPH_INSTANTIATE},
    {"hipGraphInstantiateWithFlags", OP_GRAPH_INSTANTIATE},
    {"hipGraphLaunch", OP_GRAPH_LAUNCH},
    {"hipGraphDestroy", OP_GRAPH_DESTROY},
    {"hipGraphExecDestroy", OP_EXEC_DESTROY},
};

const char *triage_operation_of(const char *call) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].call, call) == 0)
            return operation_get(calls[i].op)->name;
    return "";
}
