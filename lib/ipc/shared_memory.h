/* Zeroed memory that a child reaches through a descriptor. It needs no /dev/shm, and leaves nothing behind. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>

/* The descriptor closes on exec, and the caller owns it and the mapping. Null on an error. */
void *shared_memory_create(const char *name, size_t size, int *descriptor, struct error *error);
/* Maps the whole file, and closes the descriptor. The caller owns the mapping. Null on an error. */
void *shared_memory_attach(int descriptor, size_t *size, struct error *error);
