/* Reaches the supervisor's shared memory from a command's process. It uses nothing but libc. */
#pragma once

#include <stddef.h>

/* Maps the whole memory file of that name, which `path` leads to, and sets `size`. Returns null if `path` is null, or
 * if it leads to another file, as it may under another /proc. */
void *shared_file_attach(const char *path, const char *name, size_t *size);
