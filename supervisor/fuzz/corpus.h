/* A folder of programs that engines add to while it is read. */
#pragma once

#include <stddef.h>
#include <stdint.h>

size_t corpus_count(const char *path);
/* If it takes more than `limit` of the disk, removes the oldest programs, down to three quarters of that. Returns how
 * many. */
size_t corpus_trim(const char *path, uint64_t limit);
