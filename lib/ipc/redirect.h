/* An audit library (LD_AUDIT) that gives a user's command the runtime under test, and the ROCr beside it, whatever
 * its own search paths say. A process that asks for none of them loads nothing. Each variable holds a path. */
#pragma once

#define ROCR_LIBRARY "libhsa-runtime64.so.1"

#define REDIRECT_LIBRARY "libhipshake-redirect.so"

#define REDIRECT_HIP_VARIABLE "HIPSHAKE_LOAD_HIP"
#define REDIRECT_HIPRTC_VARIABLE "HIPSHAKE_LOAD_HIPRTC"
#define REDIRECT_CUDA_VARIABLE "HIPSHAKE_LOAD_CUDA"
#define REDIRECT_HSA_VARIABLE "HIPSHAKE_LOAD_HSA"
#define REDIRECT_COMGR_VARIABLE "HIPSHAKE_LOAD_COMGR"
