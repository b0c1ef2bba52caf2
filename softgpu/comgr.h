/* The part of comgr's ABI that the start-up cache uses. A test holds it against the vendor's header. */
#pragma once

#include "softgpu/comgr_constants.h"

#include <stddef.h>
#include <stdint.h>

typedef uint32_t amd_comgr_status_t, amd_comgr_data_kind_t, amd_comgr_action_kind_t, amd_comgr_language_t;

typedef struct {
    uint64_t handle;
} amd_comgr_data_t, amd_comgr_data_set_t, amd_comgr_action_info_t;

#include "softgpu/comgr_calls.h"
