/* The part of the KFD's interface, the ioctls of /dev/kfd, that softgpu answers. The fields have the kernel's names,
 * and a test holds them against its header. Structures grow from release to release, so some have only their first
 * fields. */
#pragma once

#include <stdint.h>

enum {
    KFD_IOCTL_TYPE = 'K',
    KFD_MAJOR = 1,
    KFD_MINOR = 17,
};

enum kfd_call {
    KFD_GET_VERSION = 0x01,
    KFD_CREATE_QUEUE = 0x02,
    KFD_DESTROY_QUEUE = 0x03,
    KFD_SET_MEMORY_POLICY = 0x04,
    KFD_GET_CLOCK_COUNTERS = 0x05,
    KFD_UPDATE_QUEUE = 0x07,
    KFD_CREATE_EVENT = 0x08,
    KFD_DESTROY_EVENT = 0x09,
    KFD_SET_EVENT = 0x0a,
    KFD_RESET_EVENT = 0x0b,
    KFD_WAIT_EVENTS = 0x0c,
    KFD_SET_SCRATCH_BACKING_VA = 0x11,
    KFD_GET_TILE_CONFIG = 0x12,
    KFD_SET_TRAP_HANDLER = 0x13,
    KFD_GET_PROCESS_APERTURES_NEW = 0x14,
    KFD_ACQUIRE_VM = 0x15,
    KFD_ALLOC_MEMORY_OF_GPU = 0x16,
    KFD_FREE_MEMORY_OF_GPU = 0x17,
    KFD_MAP_MEMORY_TO_GPU = 0x18,
    KFD_UNMAP_MEMORY_FROM_GPU = 0x19,
    KFD_SET_CU_MASK = 0x1a,
    KFD_GET_DMABUF_INFO = 0x1c,
    KFD_IMPORT_DMABUF = 0x1d,
    KFD_ALLOC_QUEUE_GWS = 0x1e,
    KFD_SVM = 0x20,
    KFD_SET_XNACK_MODE = 0x21,
    KFD_AVAILABLE_MEMORY = 0x23,
    KFD_EXPORT_DMABUF = 0x24,
    KFD_RUNTIME_ENABLE = 0x25,
    /* Only AMD's own build of the driver has these. */
    KFD_IPC_IMPORT_HANDLE = 0x80,
    KFD_IPC_EXPORT_HANDLE = 0x81,
};

/* The flags of an allocation. */
#define KFD_MEMORY_VRAM (UINT32_C(1) << 0)
#define KFD_MEMORY_GTT (UINT32_C(1) << 1)
#define KFD_MEMORY_USERPTR (UINT32_C(1) << 2)
#define KFD_MEMORY_DOORBELL (UINT32_C(1) << 3)
#define KFD_MEMORY_MMIO_REMAP (UINT32_C(1) << 4)
#define KFD_MEMORY_AQL_QUEUE_MEM (UINT32_C(1) << 27)
#define KFD_MEMORY_PUBLIC (UINT32_C(1) << 29)
#define KFD_MEMORY_WRITABLE (UINT32_C(1) << 31)

enum { KFD_QUEUE_COMPUTE = 0, KFD_QUEUE_COMPUTE_AQL = 2 }; /* every other type is an SDMA queue */
enum { KFD_EVENT_SIGNAL = 0, KFD_EVENT_HW_EXCEPTION = 3, KFD_EVENT_DEBUG_EVENT = 5, KFD_EVENT_MEMORY = 8 };
enum { KFD_WAIT_COMPLETE, KFD_WAIT_TIMEOUT, KFD_WAIT_FAIL };
enum { KFD_SIGNAL_EVENTS = 4096 };
enum { KFD_SVM_SET_ATTR, KFD_SVM_GET_ATTR };
enum {
    KFD_SVM_PREFERRED_LOC,
    KFD_SVM_PREFETCH_LOC,
    KFD_SVM_ACCESS,
    KFD_SVM_ACCESS_IN_PLACE,
    KFD_SVM_NO_ACCESS,
    KFD_SVM_SET_FLAGS,
    KFD_SVM_CLR_FLAGS,
    KFD_SVM_GRANULARITY,
};
enum { KFD_SVM_HOST_ACCESS = 0x1, KFD_SVM_COHERENT = 0x2, KFD_SVM_GPU_RO = 0x8 };
#define KFD_SVM_NO_LOCATION UINT32_MAX

struct kfd_get_version {
    uint32_t major_version, minor_version;
};

struct kfd_create_queue {
    uint64_t ring_base_address, write_pointer_address, read_pointer_address, doorbell_offset;
    uint32_t ring_size, gpu_id, queue_type, queue_percentage, queue_priority, queue_id;
    uint64_t eop_buffer_address, eop_buffer_size, ctx_save_restore_address;
};

struct kfd_update_queue {
    uint64_t ring_base_address;
    uint32_t queue_id, ring_size, queue_percentage;
};

/* The start of a queue's save area. It tells the driver how to report the queue's errors. */
struct kfd_save_area {
    uint32_t unused[6];
    uint64_t err_payload_addr;
    uint32_t err_event_id;
};

struct kfd_get_clock_counters {
    uint64_t gpu_clock_counter, cpu_clock_counter, system_clock_counter, system_clock_freq;
};

struct kfd_apertures {
    uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
    uint32_t gpu_id, pad;
};

struct kfd_get_process_apertures_new {
    uint64_t kfd_process_device_apertures_ptr;
    uint32_t num_of_nodes;
};

struct kfd_set_scratch_backing_va {
    uint64_t va_addr;
    uint32_t gpu_id;
};

struct kfd_get_tile_config {
    uint64_t tile_config_ptr, macro_tile_config_ptr;
    uint32_t num_tile_configs, num_macro_tile_configs, gpu_id, gb_addr_config;
};

struct kfd_get_available_memory {
    uint64_t available;
    uint32_t gpu_id;
};

struct kfd_runtime_enable {
    uint64_t r_debug;
    uint32_t mode_mask, capabilities_mask;
};

struct kfd_create_event {
    uint64_t event_page_offset;
    uint32_t event_trigger_data, event_type, auto_reset, node_id, event_id, event_slot_index;
};

struct kfd_memory_exception {
    struct {
        uint32_t NotPresent, ReadOnly, NoExecute, imprecise;
    } failure;
    uint64_t va;
    uint32_t gpu_id, ErrorType;
};

struct kfd_hw_exception {
    uint32_t reset_type, reset_cause, memory_lost, gpu_id;
};

union kfd_event_details {
    struct kfd_memory_exception memory;
    struct kfd_hw_exception hardware;
    uint64_t last_event_age;
};

struct kfd_awaited_event {
    union kfd_event_details details;
    uint64_t kfd_event_data_ext;
    uint32_t event_id, pad;
};

struct kfd_wait_events {
    uint64_t events_ptr;
    uint32_t num_events, wait_for_all, timeout, wait_result;
};

struct kfd_alloc_memory_of_gpu {
    uint64_t va_addr, size, handle, mmap_offset;
    uint32_t gpu_id, flags;
};

/* For unmapping too. */
struct kfd_map_memory_to_gpu {
    uint64_t handle, device_ids_array_ptr;
    uint32_t n_devices, n_success;
};

struct kfd_export_dmabuf {
    uint64_t handle;
    uint32_t flags, dmabuf_fd;
};

struct kfd_get_dmabuf_info {
    uint64_t size, metadata_ptr;
    uint32_t metadata_size, gpu_id, flags, dmabuf_fd;
};

struct kfd_import_dmabuf {
    uint64_t va_addr, handle;
    uint32_t gpu_id, dmabuf_fd;
};

struct kfd_svm {
    uint64_t start_addr, size;
    uint32_t op, nattr;
    struct kfd_svm_attribute {
        uint32_t type, value;
    } attrs[];
};

struct kfd_ipc_export_handle {
    uint64_t handle;
    uint32_t share_handle[4], gpu_id, flags;
};

struct kfd_ipc_import_handle {
    uint64_t handle, va_addr, mmap_offset;
    uint32_t share_handle[4], gpu_id, flags;
};
