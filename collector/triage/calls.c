#include "collector/triage/triage.h"
#include "program/operation.h"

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
};

const char *triage_operation_of(const char *call) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].call, call) == 0)
            return operation_get(calls[i].op)->name;
    return "";
}
