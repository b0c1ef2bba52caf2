/* Finds the words of a kernel's arguments that may be addresses. A launch doesn't say how many arguments there are, or
 * how large. The metadata of the kernel's code object does, and the kernel's name ties the two together.
 *
 * Its tables have a fixed size, and forget old kernels when they are full. Any thread may call any of it. */
#pragma once

#include "lib/program/import/observed.h"

/* For each code object that ROCr has accepted. */
void kernel_words_read_code(const unsigned char *code, size_t size);
/* For a kernel that was compiled into the application. The name must stay in memory while the kernel can be launched.
 */
void kernel_words_register(uint64_t kernel, const char *name);
/* For a kernel that HIP has just looked up by its name, or by another handle. */
void kernel_words_name(uint64_t kernel, const char *name);
void kernel_words_copy(uint64_t kernel, uint64_t other);

/* A launch's pointers. Either of the last two may be 0. */
struct kernel_launch {
    uint64_t kernel, arguments, extra;
};

/* Adds the words to a launch that has succeeded. By then HIP has loaded the kernel, and has read the same memory. */
void kernel_words_add(struct observed_call *call, struct kernel_launch launch);
