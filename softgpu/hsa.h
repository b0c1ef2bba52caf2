/* The part of the HSA runtime's ABI that HIP uses, under the vendor's names, so that building needs no ROCm package.
 * A test holds both halves against the vendor's headers. */
#pragma once

#include "softgpu/hsa_types.h"

#include "softgpu/hsa_calls.h"
