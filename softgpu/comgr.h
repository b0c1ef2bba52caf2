/* The part of comgr's ABI that the start-up cache uses. A test holds it against the vendor's header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    AMD_COMGR_STATUS_SUCCESS = 0x0,
    AMD_COMGR_STATUS_ERROR = 0x1,
    AMD_COMGR_DATA_KIND_SOURCE = 0x1,
    AMD_COMGR_DATA_KIND_DIAGNOSTIC = 0x4,
    AMD_COMGR_DATA_KIND_LOG = 0x5,
    AMD_COMGR_DATA_KIND_OBJ_BUNDLE = 0x14,
};

/* comgr 3 added a kind of data, and numbered the actions anew. */
enum { COMGR_3_DATA_KIND_SPIRV = 0x15, COMGR_2_ACTION_UNBUNDLE = 0x12, COMGR_3_ACTION_UNBUNDLE = 0xf };

typedef uint32_t amd_comgr_status_t, amd_comgr_data_kind_t, amd_comgr_action_kind_t, amd_comgr_language_t;

typedef struct {
    uint64_t handle;
} amd_comgr_data_t, amd_comgr_data_set_t, amd_comgr_action_info_t;

#include "softgpu/comgr_calls.h"
