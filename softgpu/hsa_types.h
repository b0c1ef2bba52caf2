/* HSA's constants and layouts. Include softgpu/hsa.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Status codes */
enum {
    HSA_STATUS_SUCCESS = 0x0,
    HSA_STATUS_ERROR = 0x1000,
    HSA_STATUS_ERROR_INVALID_ARGUMENT = 0x1001,
    HSA_STATUS_ERROR_INVALID_ALLOCATION = 0x1003,
    HSA_STATUS_ERROR_INVALID_AGENT = 0x1004,
    HSA_STATUS_ERROR_INVALID_SIGNAL = 0x1006,
    HSA_STATUS_ERROR_OUT_OF_RESOURCES = 0x1008,
    HSA_STATUS_ERROR_RESOURCE_FREE = 0x100a,
    HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS = 0x100d,
    HSA_STATUS_ERROR_INVALID_CODE_OBJECT = 0x1010,
    HSA_STATUS_ERROR_INVALID_SYMBOL_NAME = 0x1013,
    HSA_STATUS_ERROR_INVALID_MEMORY_POOL = 40,
};

/* The system */
enum {
    HSA_SYSTEM_INFO_TIMESTAMP = 2,
    HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY = 3,
    HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED = 0x201,
    HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT = 0x202,
    HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED = 0x205,
    HSA_EXTENSION_IMAGES = 1,
    HSA_EXTENSION_AMD_LOADER = 0x201,
};

/* Agents */
enum {
    HSA_AGENT_INFO_NAME = 0,
    HSA_AGENT_INFO_PROFILE = 4,
    HSA_AGENT_INFO_WAVEFRONT_SIZE = 6,
    HSA_AGENT_INFO_WORKGROUP_MAX_DIM = 7,
    HSA_AGENT_INFO_WORKGROUP_MAX_SIZE = 8,
    HSA_AGENT_INFO_QUEUE_MAX_SIZE = 14,
    HSA_AGENT_INFO_DEVICE = 17,
    HSA_AGENT_INFO_CACHE_SIZE = 18,
    HSA_AGENT_INFO_EXTENSIONS = 20,
    HSA_AGENT_INFO_VERSION_MAJOR = 21,
    HSA_AGENT_INFO_VERSION_MINOR = 22,
    HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS = 0x3000,
    HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS = 0x3001,
    HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS = 0x3002,
    HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS = 0x3003,
    HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS = 0x3004,
    HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS = 0x3007,
    HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS = 0x3008,
    HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES = 0x3009,
    HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES = 0x300a,
    HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS = 0x300b,
    HSA_AMD_AGENT_INFO_CHIP_ID = 0xa000,
    HSA_AMD_AGENT_INFO_CACHELINE_SIZE = 0xa001,
    HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT = 0xa002,
    HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY = 0xa003,
    HSA_AMD_AGENT_INFO_DRIVER_NODE_ID = 0xa004,
    HSA_AMD_AGENT_INFO_BDFID = 0xa006,
    HSA_AMD_AGENT_INFO_MEMORY_WIDTH = 0xa007,
    HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY = 0xa008,
    HSA_AMD_AGENT_INFO_PRODUCT_NAME = 0xa009,
    HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU = 0xa00a,
    HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU = 0xa00b,
    HSA_AMD_AGENT_INFO_HDP_FLUSH = 0xa00e,
    HSA_AMD_AGENT_INFO_DOMAIN = 0xa00f,
    HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES = 0xa010,
    HSA_AMD_AGENT_INFO_UUID = 0xa011,
    HSA_AMD_AGENT_INFO_ASIC_REVISION = 0xa012,
    HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS = 0xa013,
    HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT = 0xa014,
    HSA_AMD_AGENT_INFO_MEMORY_AVAIL = 0xa015,
    HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY = 0xa016,
    HSA_AMD_AGENT_INFO_NUM_SDMA_ENG = 0xa10a,
    HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES = 0xa114,
    HSA_DEVICE_TYPE_CPU = 0,
    HSA_DEVICE_TYPE_GPU = 1,
    HSA_PROFILE_BASE = 0,
    HSA_PROFILE_FULL = 1,
    HSA_ISA_INFO_NAME_LENGTH = 0,
    HSA_ISA_INFO_NAME = 1,
};

/* Memory */
enum {
    HSA_AMD_MEMORY_POOL_INFO_SEGMENT = 0,
    HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS = 1,
    HSA_AMD_MEMORY_POOL_INFO_SIZE = 2,
    HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE = 6,
    HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT = 7,
    HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE = 18,
    HSA_AMD_SEGMENT_GLOBAL = 0,
    HSA_AMD_SEGMENT_GROUP = 3,
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT = 1,
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED = 2,
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED = 4,
    HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS = 0,
    HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS = 1,
    HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO = 2,
    HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED = 0,
    HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT = 1,
    HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT = 2,
    HSA_AMD_LINK_INFO_TYPE_PCIE = 2,
    HSA_EXT_POINTER_TYPE_UNKNOWN = 0,
    HSA_EXT_POINTER_TYPE_HSA = 1,
    HSA_EXT_POINTER_TYPE_LOCKED = 2,
    HSA_ACCESS_PERMISSION_NONE = 0,
    HSA_ACCESS_PERMISSION_RO = 1,
    HSA_ACCESS_PERMISSION_WO = 2,
    HSA_ACCESS_PERMISSION_RW = 3,
};

/* Signals, queues and packets */
enum {
    AMD_SIGNAL_KIND_INVALID = 0,
    AMD_SIGNAL_KIND_USER = 1,
    HSA_SIGNAL_CONDITION_EQ = 0,
    HSA_SIGNAL_CONDITION_NE = 1,
    HSA_SIGNAL_CONDITION_LT = 2,
    HSA_SIGNAL_CONDITION_GTE = 3,
    HSA_QUEUE_FEATURE_KERNEL_DISPATCH = 1,
    HSA_PACKET_TYPE_VENDOR_SPECIFIC = 0,
    HSA_PACKET_TYPE_INVALID = 1,
    HSA_PACKET_TYPE_KERNEL_DISPATCH = 2,
    HSA_PACKET_TYPE_BARRIER_AND = 3,
    HSA_AMD_PACKET_TYPE_BARRIER_VALUE = 2,
};

/* Symbols */
enum {
    HSA_EXECUTABLE_SYMBOL_INFO_TYPE = 0,
    HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH = 1,
    HSA_EXECUTABLE_SYMBOL_INFO_NAME = 2,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE = 9,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST = 10,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK = 15,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS = 21,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT = 22,
    HSA_SYMBOL_KIND_VARIABLE = 0,
    HSA_SYMBOL_KIND_KERNEL = 1,
};

enum {
    MEMORY_TYPE_NONE = 0,
    MEMORY_TYPE_PINNED = 1,
};

/* Enumerations, in the vendor's headers. */
typedef uint32_t hsa_status_t, hsa_system_info_t, hsa_agent_info_t, hsa_isa_info_t, hsa_profile_t,
    hsa_signal_condition_t, hsa_wait_state_t, hsa_access_permission_t, hsa_default_float_rounding_mode_t,
    hsa_executable_symbol_info_t, hsa_amd_memory_pool_info_t, hsa_amd_agent_memory_pool_info_t, hsa_amd_memory_type_t,
    hsa_amd_coherency_type_t, hsa_amd_queue_priority_t, hsa_amd_sdma_engine_id_t, hsa_amd_copy_direction_t;
typedef int64_t hsa_signal_value_t;

/* Opaque handles. The vendor gives each a type of its own, with this layout. */
typedef struct {
    uint64_t handle;
} hsa_agent_t, hsa_isa_t, hsa_signal_t, hsa_amd_memory_pool_t, hsa_amd_vmem_alloc_handle_t, hsa_code_object_reader_t,
    hsa_executable_t, hsa_executable_symbol_t, hsa_loaded_code_object_t;

typedef bool (*hsa_amd_signal_handler)(hsa_signal_value_t value, void *context);

typedef struct {
    uint32_t x, y, z;
} hsa_dim3_t;

typedef struct {
    void *base;
    size_t pitch, slice;
} hsa_pitched_ptr_t;

typedef struct {
    uint64_t start, end;
} hsa_amd_profiling_dispatch_time_t, hsa_amd_profiling_async_copy_time_t;

typedef struct {
    hsa_access_permission_t permissions;
    hsa_agent_t agent_handle;
} hsa_amd_memory_access_desc_t;

typedef struct {
    uint32_t min_latency, max_latency, min_bandwidth, max_bandwidth;
    bool atomic_support_32bit, atomic_support_64bit, coherent_support;
    uint32_t link_type, numa_distance;
} hsa_amd_memory_pool_link_info_t;

typedef struct {
    uint32_t size, type;
    void *agentBaseAddress, *hostBaseAddress;
    size_t sizeInBytes;
    void *userData;
    hsa_agent_t agentOwner;
    uint32_t global_flags;
} hsa_amd_pointer_info_t;

/* HIP casts a signal's handle to this. */
typedef struct {
    _Alignas(64) int64_t kind;
    _Atomic int64_t value;
    uint64_t unused_event[2];
    uint64_t start_ts, end_ts;
    uint64_t unused_tail[2];
} amd_signal_t;

typedef struct {
    uint32_t type, features;
    void *base_address;
    hsa_signal_t doorbell_signal;
    uint32_t size, reserved1;
    uint64_t id;
} hsa_queue_t;

/* HIP casts a queue to this. */
typedef struct {
    _Alignas(64) hsa_queue_t hsa_queue;
    uint64_t unused_caps[2];
    _Atomic uint64_t write_dispatch_id;
    uint64_t unused_apertures[8];
    _Atomic uint64_t read_dispatch_id;
    uint64_t unused_scratch[15];
} amd_queue_t;

typedef struct {
    uint16_t header, setup;
    uint16_t workgroup_size_x, workgroup_size_y, workgroup_size_z, reserved0;
    uint32_t grid_size_x, grid_size_y, grid_size_z;
    uint32_t private_segment_size, group_segment_size;
    uint64_t kernel_object;
    void *kernarg_address;
    uint64_t reserved2;
    hsa_signal_t completion_signal;
} hsa_kernel_dispatch_packet_t;

typedef struct {
    uint16_t header, reserved0;
    uint32_t reserved1;
    hsa_signal_t dep_signal[5];
    uint64_t reserved2;
    hsa_signal_t completion_signal;
} hsa_barrier_and_packet_t;

typedef struct {
    struct {
        uint16_t header;
        uint8_t AmdFormat, reserved;
    } header;
    uint32_t reserved0;
    hsa_signal_t signal;
    hsa_signal_value_t value, mask;
    uint32_t cond, reserved1;
    uint64_t reserved2, reserved3;
    hsa_signal_t completion_signal;
} hsa_amd_barrier_value_packet_t;
