/* A folder of programs that engines add to while it is read. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>
#include <stdint.h>

size_t corpus_count(const char *path);
/* If it takes more than `limit` of the disk, removes the oldest programs, down to three quarters of that. Returns how
 * many. */
size_t corpus_trim(const char *path, uint64_t limit);
/* Cuts each program that is too long or too large for a fuzzer into seeds of up to that many threads. It adds those
 * that the folder lacks, and counts them in `added`. */
bool corpus_add_seeds(const char *path, unsigned threads, size_t *added, struct error *error);
