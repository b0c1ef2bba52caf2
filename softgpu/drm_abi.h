/* The part of amdgpu's DRM interface, the ioctls of /dev/dri/renderD*, that softgpu answers. The fields have the
 * kernel's names, and a test holds them against libdrm's headers. */
#pragma once

#include <stdint.h>

enum { RENDER_IOCTL_TYPE = 'd', RENDER_MAJOR = 226, RENDER_FIRST_MINOR = 128 };

enum render_call {
    RENDER_VERSION = 0x00,
    RENDER_GET_CLIENT = 0x05,
    RENDER_GEM_CLOSE = 0x09,
    RENDER_PRIME_HANDLE_TO_FD = 0x2d,
    RENDER_PRIME_FD_TO_HANDLE = 0x2e,
    RENDER_AMDGPU_GEM_MMAP = 0x41,
    RENDER_AMDGPU_INFO = 0x45,
    RENDER_AMDGPU_GEM_METADATA = 0x46,
    RENDER_AMDGPU_GEM_VA = 0x48,
    RENDER_AMDGPU_GEM_OP = 0x50,
};

enum {
    RENDER_INFO_ACCEL_WORKING = 0x00,
    RENDER_INFO_HW_IP_INFO = 0x02,
    RENDER_INFO_HW_IP_COUNT = 0x03,
    RENDER_INFO_READ_MMR_REG = 0x15,
    RENDER_INFO_DEV_INFO = 0x16,
    RENDER_VA_OP_MAP = 1,
    RENDER_VA_OP_UNMAP = 2,
    RENDER_VM_PAGE_READABLE = 1 << 1,
    RENDER_VM_PAGE_WRITEABLE = 1 << 2,
    RENDER_GEM_METADATA_OP_SET_METADATA = 1,
    RENDER_GEM_OP_GET_GEM_CREATE_INFO = 0,
    RENDER_GEM_DOMAIN_GTT = 0x2,
    RENDER_GEM_DOMAIN_VRAM = 0x4,
};

struct render_version {
    int32_t version_major, version_minor, version_patchlevel;
    uint64_t name_len;
    char *name;
    uint64_t date_len;
    char *date;
    uint64_t desc_len;
    char *desc;
};

struct render_client {
    int32_t idx, auth;
};

struct render_prime_handle {
    uint32_t handle, flags;
    int32_t fd;
};

struct render_info {
    uint64_t return_pointer;
    uint32_t return_size, query;
};

struct render_device {
    uint32_t device_id, chip_rev, external_rev, pci_rev, family;
    uint32_t num_shader_engines, num_shader_arrays_per_engine, gpu_counter_freq;
    uint64_t max_engine_clock, max_memory_clock;
    uint32_t cu_active_number, unused[21];
    uint64_t ids_flags, virtual_address_offset, virtual_address_max;
    uint32_t virtual_address_alignment;
};

union render_gem_mmap {
    uint32_t handle;
    uint64_t addr_ptr;
};

struct render_gem_va {
    uint32_t handle, pad, operation, flags;
    uint64_t va_address, offset_in_bo, map_size;
};

struct render_metadata {
    uint64_t flags, tiling_info;
    uint32_t data_size_bytes, data[64];
};

struct render_gem_metadata {
    uint32_t handle, op;
    struct render_metadata data;
};

struct render_gem_op {
    uint32_t handle, op;
    uint64_t value;
};

struct render_create_info {
    uint64_t bo_size, alignment, domains, domain_flags;
};
