/* Finds the words of a kernel's arguments that may be addresses. A launch doesn't say how many arguments there are, or
 * how large. The metadata of the kernel's code object does, and the kernel's name ties the two together.
 *
 * Its tables have a fixed size, and forget old kernels when they are full. Any thread may call any of it. */
#pragma once

#include "lib/ipc/recording.h"

/* For each code object that ROCr has accepted. */
void kernel_words_read_code(const unsigned char *code, size_t size);
/* For a kernel that was compiled into the application. The name must stay in memory while the kernel can be launched.
 */
void kernel_words_register(uint64_t kernel, const char *name);
/* For a kernel that HIP has just looked up by its name, or by another handle. */
void kernel_words_name(uint64_t kernel, const char *name);
void kernel_words_copy(uint64_t kernel, uint64_t other);

/* Where in a kernel's arguments addresses may be. */
struct kernel_layout;

/* Null if it isn't known, as before HIP has loaded the kernel. */
const struct kernel_layout *kernel_words_find(uint64_t kernel);
/* These add the words to a launch that has succeeded, so HIP has just read the same memory. The first is for an array
 * of pointers to the arguments, and the second for the list `extra`, which leads to a buffer that holds them all. */
void kernel_words_add(struct recorded_launch *launch, const struct kernel_layout *layout, uint64_t arguments);
void kernel_words_add_extra(struct recorded_launch *launch, uint64_t extra);
