/* The records behind softgpu/observer.h. */
#pragma once

#include "softgpu/hsa.h"
#include "softgpu/observer.h"

/* Guarded by LOCK_MEMORY. */
extern struct softgpu_census activity_census;

/* These note something for the calling thread, and yield the status to return. */
hsa_status_t activity_judge(const char *call, hsa_status_t status);
hsa_status_t activity_out_of_resources(void);
hsa_status_t activity_injected_refusal(void);

void activity_note_handle(uint64_t handle);
