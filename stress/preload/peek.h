/* Reads an application's memory through pointers that may be wrong. The recorder must not crash on one: if anything
 * does, it must be HIP. Both return false for memory that can't be read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It makes a system call. */
bool peek(void *to, uint64_t from, size_t size);
/* For memory that HIP has just read itself. It makes no system call for a page that this thread has read lately. */
bool peek_again(void *to, uint64_t from, size_t size);
