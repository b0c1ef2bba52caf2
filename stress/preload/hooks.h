/* How an application's calls reach the recorder, whether it links HIP or looks its functions up.
 *
 * The recorder is a preloaded library with a row of numbered stubs. When the loader has mapped HIP, the audit library
 * hook_audit.c gives each of HIP's functions a number, and makes the function's symbol point to that stub. */
#pragma once

#include <stdint.h>

#define HOOKS_MOST 4096
#define HOOKS_STUB_SIZE 16

/* The recorder's symbols. */
#define HOOKS_TABLE "hipshake_hooks"
#define HOOKS_STUBS "hipshake_stubs"

/* Two functions that are no calls of the application's tell the recorder about its kernels. */
#define HOOKS_KERNEL_REGISTRATION "__hipRegisterFunction"
#define HOOKS_CODE_READER "hsa_code_object_reader_create_from_memory"

struct hook {
    uintptr_t function;
    const char *name;       /* the symbol's, in its library's memory */
    _Atomic unsigned state; /* the recorder's; the audit library sets it to 0 */
};
