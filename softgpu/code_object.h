/* Tells which kernel a dispatch is for, from the GPU's memory alone. ROCr's loader copies a code object whole, with its
 * ELF header, its symbols and the note that describes its kernels. */
#pragma once

#include "softgpu/kernel.h"

struct code_kernel {
    char name[128];
    unsigned argument_count; /* of explicit ones */
    /* The offset and size of each argument, as far as there is room. */
    struct range arguments[KERNEL_MAX_ARGUMENTS];
};

/* Needs the lock. False if no code object has a kernel's descriptor at that address. */
bool code_object_identify(unsigned gpu, uint64_t descriptor, struct code_kernel *kernel);
