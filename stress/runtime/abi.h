/* The vendors' functions that hipshake calls for itself: to probe a runtime, to launch its kernels, and in helpers. A
 * program's calls are made from their operations' rows. They are declared here so that no vendor's package is needed to
 * build, and tests/runtime holds them against the headers. Addresses and handles, pointers or not, are 64-bit integers.
 */
#pragma once

#include <stdint.h>

_Static_assert(sizeof(void *) == sizeof(uint64_t), "GPU runtimes are 64-bit");

enum {
    ABI_ALLOCATION_PINNED = 1,
    ABI_LOCATION_DEVICE = 1,
    ABI_HANDLE_DESCRIPTOR = 1,
    ABI_GRANULARITY_MINIMUM = 0,
    ABI_HOST_PORTABLE = 1,
    ABI_HOST_MAPPED = 2,
    ABI_INVALID_DEVICE = 101,
};

enum { ABI_HIP_HAS_POOLS = 88, ABI_CUDA_HAS_POOLS = 115 };
enum { ABI_HIP_HAS_MANAGED = 24, ABI_CUDA_HAS_MANAGED = 89 };
enum { ABI_HIP_HAS_COOPERATIVE = 10, ABI_CUDA_HAS_COOPERATIVE = 95 };
enum { ABI_HIP_HAS_VALUES = 10013, ABI_CUDA_HAS_VALUES = 122 };
enum { ABI_CUDA_CAPABILITY_MAJOR = 75, ABI_CUDA_CAPABILITY_MINOR = 76 };

struct abi_extent {
    unsigned x, y, z;
};

struct abi_location {
    int type, id;
};

struct abi_access {
    struct abi_location location;
    unsigned flags;
};

struct abi_allocation {
    int type;
    unsigned handle_types;
    struct abi_location location;
    uint64_t zeros[2];
};

/* The device properties before HIP 6. */
struct abi_hip_device {
    char name[256];
    uint64_t memory;
    char unused[132];
    char target[256];
    char more_unused[140];
};

struct abi_hip_device_r0600 {
    char name[256];
    char identifiers[32];
    uint64_t memory;
    char unused[864];
    char target[256];
    char more_unused[56];
};

/* Every function returns a status. */

/* X(our name, HIP's symbol, CUDA's symbol, parameters...) */
#define ABI_SHARED_FUNCTIONS(X)                                                                                        \
    X(version, hipRuntimeGetVersion, cuDriverGetVersion, int *)                                                        \
    X(device_count, hipGetDeviceCount, cuDeviceGetCount, int *)                                                        \
    X(pci_address, hipDeviceGetPCIBusId, cuDeviceGetPCIBusId, char *, int, int)                                        \
    X(device_sync, hipDeviceSynchronize, cuCtxSynchronize, void)                                                       \
    X(attribute, hipDeviceGetAttribute, cuDeviceGetAttribute, int *, int, int)                                         \
    X(can_access_peer, hipDeviceCanAccessPeer, cuDeviceCanAccessPeer, int *, int, int)                                 \
    X(granularity, hipMemGetAllocationGranularity, cuMemGetAllocationGranularity, uint64_t *,                          \
      const struct abi_allocation *, int)                                                                              \
    X(reserve, hipMemAddressReserve, cuMemAddressReserve, uint64_t *, uint64_t, uint64_t, uint64_t, uint64_t)          \
    X(address_free, hipMemAddressFree, cuMemAddressFree, uint64_t, uint64_t)                                           \
    X(create, hipMemCreate, cuMemCreate, uint64_t *, uint64_t, const struct abi_allocation *, uint64_t)                \
    X(release, hipMemRelease, cuMemRelease, uint64_t)                                                                  \
    X(map, hipMemMap, cuMemMap, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t)                                      \
    X(unmap, hipMemUnmap, cuMemUnmap, uint64_t, uint64_t)                                                              \
    X(set_access, hipMemSetAccess, cuMemSetAccess, uint64_t, uint64_t, const struct abi_access *, uint64_t)            \
    X(export_handle, hipMemExportToShareableHandle, cuMemExportToShareableHandle, int *, uint64_t, int, uint64_t)      \
    X(import_handle, hipMemImportFromShareableHandle, cuMemImportFromShareableHandle, uint64_t *, uint64_t, int)       \
    X(device_alloc, hipMalloc, cuMemAlloc_v2, uint64_t *, uint64_t)                                                    \
    X(device_free, hipFree, cuMemFree_v2, uint64_t)                                                                    \
    X(host_alloc, hipHostMalloc, cuMemHostAlloc, uint64_t *, uint64_t, unsigned)                                       \
    X(host_free, hipHostFree, cuMemFreeHost, uint64_t)                                                                 \
    X(default_pool, hipDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, uint64_t *, int)                            \
    X(pool_get, hipMemPoolGetAttribute, cuMemPoolGetAttribute, uint64_t, int, uint64_t *)                              \
    X(add_callback, hipStreamAddCallback, cuStreamAddCallback, uint64_t, uint64_t, uint64_t, unsigned)                 \
    X(stream_create, hipStreamCreateWithFlags, cuStreamCreate, uint64_t *, unsigned)                                   \
    X(stream_sync, hipStreamSynchronize, cuStreamSynchronize, uint64_t)                                                \
    X(stream_destroy, hipStreamDestroy, cuStreamDestroy_v2, uint64_t)                                                  \
    X(module_load, hipModuleLoadData, cuModuleLoadData, uint64_t *, const void *)                                      \
    X(module_function, hipModuleGetFunction, cuModuleGetFunction, uint64_t *, uint64_t, const char *)                  \
    X(launch, hipModuleLaunchKernel, cuLaunchKernel, uint64_t, unsigned, unsigned, unsigned, unsigned, unsigned,       \
      unsigned, unsigned, uint64_t, void **, void **)

/* The rest are X(our name, symbol, parameters...) */
#define ABI_HIP_FUNCTIONS(X)                                                                                           \
    X(hip_properties, hipGetDeviceProperties, struct abi_hip_device *, int)                                            \
    X(hip_last_error, hipGetLastError, void)                                                                           \
    X(hip_peek_at_error, hipPeekAtLastError, void)                                                                     \
    X(hip_reset, hipDeviceReset, void)                                                                                 \
    X(hip_set_device, hipSetDevice, int)                                                                               \
    X(hip_copy, hipMemcpy, uint64_t, uint64_t, uint64_t, int)                                                          \
    X(hip_copy_async, hipMemcpyAsync, uint64_t, uint64_t, uint64_t, int, uint64_t)

#define ABI_HIP_6_FUNCTIONS(X)                                                                                         \
    X(hip_host_function, hipLaunchHostFunc, uint64_t, uint64_t, uint64_t)                                              \
    X(hip_graph_memory, hipDeviceGetGraphMemAttribute, int, int, uint64_t *)                                           \
    X(hip_properties_r0600, hipGetDevicePropertiesR0600, struct abi_hip_device_r0600 *, int)

/* A compiler declares these by itself, and none returns a status. */
#define ABI_HIP_COMPILER_FUNCTIONS(X)                                                                                  \
    X(register_binary, __hipRegisterFatBinary, void **, const void *)                                                  \
    X(register_function, __hipRegisterFunction, void, void **, const void *, const char *, const char *, unsigned,     \
      void *, void *, void *, void *, void *)                                                                          \
    X(register_variable, __hipRegisterVar, void, void **, void *, const char *, const char *, int, uint64_t, int, int) \
    X(unregister_binary, __hipUnregisterFatBinary, void, void **)

#define ABI_HIPRTC_FUNCTIONS(X)                                                                                        \
    X(create, hiprtcCreateProgram, uint64_t *, const char *, const char *, int, const char **, const char **)          \
    X(compile, hiprtcCompileProgram, uint64_t, int, const char **)                                                     \
    X(log_size, hiprtcGetProgramLogSize, uint64_t, uint64_t *)                                                         \
    X(log, hiprtcGetProgramLog, uint64_t, char *)                                                                      \
    X(code_size, hiprtcGetCodeSize, uint64_t, uint64_t *)                                                              \
    X(code, hiprtcGetCode, uint64_t, char *)                                                                           \
    X(destroy, hiprtcDestroyProgram, uint64_t *)

#define ABI_CUDA_FUNCTIONS(X)                                                                                          \
    X(cuda_init, cuInit, unsigned)                                                                                     \
    X(cuda_status_name, cuGetErrorName, int, const char **)                                                            \
    X(cuda_device, cuDeviceGet, int *, int)                                                                            \
    X(cuda_device_name, cuDeviceGetName, char *, int, int)                                                             \
    X(cuda_device_memory, cuDeviceTotalMem_v2, uint64_t *, int)                                                        \
    X(cuda_retain_context, cuDevicePrimaryCtxRetain, uint64_t *, int)                                                  \
    X(cuda_set_context, cuCtxSetCurrent, uint64_t)                                                                     \
    X(cuda_set_2d, cuMemsetD2D8_v2, uint64_t, uint64_t, uint8_t, uint64_t, uint64_t)                                   \
    X(cuda_set_2d_async, cuMemsetD2D8Async, uint64_t, uint64_t, uint8_t, uint64_t, uint64_t, uint64_t)                 \
    X(cuda_host_function, cuLaunchHostFunc, uint64_t, uint64_t, uint64_t)                                              \
    X(cuda_copy, cuMemcpy, uint64_t, uint64_t, uint64_t)                                                               \
    X(cuda_copy_within_async, cuMemcpyDtoDAsync_v2, uint64_t, uint64_t, uint64_t, uint64_t)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ABI_MEMBER(name, symbol, ...) int (*name)(__VA_ARGS__);
#define ABI_COMPILER_MEMBER(name, symbol, result, ...) result (*name)(__VA_ARGS__);
#define ABI_SHARED_MEMBER(name, hip, cuda, ...) int (*name)(__VA_ARGS__);
/* NOLINTEND(bugprone-macro-parentheses) */

/* Null where the library lacks the symbol. */
struct abi_functions {
    ABI_SHARED_FUNCTIONS(ABI_SHARED_MEMBER)
    ABI_HIP_FUNCTIONS(ABI_MEMBER)
    ABI_HIP_6_FUNCTIONS(ABI_MEMBER)
    ABI_HIP_COMPILER_FUNCTIONS(ABI_COMPILER_MEMBER)
    ABI_CUDA_FUNCTIONS(ABI_MEMBER)
    const char *(*hip_status_name)(int); /* hipGetErrorName */
};

struct abi_hiprtc {
    ABI_HIPRTC_FUNCTIONS(ABI_MEMBER)
};

/* Fill in `*functions` from `library`, two variables of the caller's. */
#define ABI_BIND(name, symbol, ...) functions->name = dlsym(library, #symbol);
#define ABI_BIND_HIP(name, hip, cuda, ...) functions->name = dlsym(library, #hip);
#define ABI_BIND_CUDA(name, hip, cuda, ...) functions->name = dlsym(library, #cuda);
