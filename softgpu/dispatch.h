/* From a dispatch packet to the C function that stands for its kernel. Call these with no lock held. */
#pragma once

#include "softgpu/code_object.h"
#include "softgpu/hsa.h"

/* Makes a loaded object's kernels known by their addresses; it must not move until dispatch_forget.
 * If any of HIP's fill or copy kernels in it is unknown, this lists them as unsupported. */
void dispatch_learn(struct code_object *object);
void dispatch_forget(struct code_object *object);

void dispatch_run(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet);
