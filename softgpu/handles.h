/* Physical memory for VMM. It lives until its last reference and its last mapping are both gone. */
#pragma once

#include "softgpu/backing.h"
#include "softgpu/ranges.h"

struct handle {
    struct range id; /* one number, never reused */
    struct backing backing;
    unsigned owner; /* whose budget it came from, unless it is imported */
    bool imported;
    bool referenced; /* HIP never asks ROCr for a second reference, so there is one or none */
    uint64_t mappings;
};

/* Both need LOCK_MEMORY. If nothing keeps the handle alive, the second returns it for handles_destroy; else null. */
struct handle *handles_find(hsa_amd_vmem_alloc_handle_t id);
struct handle *handles_withdraw_if_unused(struct handle *handle);
/* Call it with no lock held. Null is allowed. */
void handles_destroy(struct handle *handle);
