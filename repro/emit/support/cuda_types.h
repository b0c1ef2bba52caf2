/* CUDA's words for what the other pieces need. repro/emit/library.h says how these files are used. */

#include <cuda.h>

typedef CUresult status_t;

typedef CUstream stream_t;

typedef CUdeviceptr address_t;

static const char *status_name(status_t status) {
    const char *name = NULL;
    return cuGetErrorName(status, &name) == CUDA_SUCCESS ? name : "an unknown status";
}

#define PINNED_ON(device, handles)                                                                                     \
    (&(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,                                                     \
                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, device},                                         \
                            .requestedHandleTypes = (handles)})

typedef struct {
    unsigned x, y, z;
} extent;

typedef struct {
    address_t at[7];
} addresses;
