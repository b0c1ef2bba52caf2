/* comgr's constants, under names of our own. Include softgpu/comgr.h. */
#pragma once

enum { COMGR_STATUS_SUCCESS, COMGR_STATUS_ERROR };
enum { COMGR_DATA_KIND_SOURCE = 0x1, COMGR_DATA_KIND_DIAGNOSTIC = 0x4, COMGR_DATA_KIND_LOG = 0x5 };

/* comgr 3 added a kind of data, and numbered the actions anew. */
enum {
    COMGR_2_LAST_KIND = 0x14,
    COMGR_3_LAST_KIND = 0x15,
    COMGR_2_ACTION_UNBUNDLE = 0x12,
    COMGR_3_ACTION_UNBUNDLE = 0xf,
};
