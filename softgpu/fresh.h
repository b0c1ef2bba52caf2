/* Address ranges for va-reuse=0. They are cut from large tracts, mostly with no system call, and none comes again until
 * 8 TiB more have been given back. */
#pragma once

#include "softgpu/ranges.h"

struct tract;

/* Null if the process has no room. The range starts at an odd multiple of `alignment`, so that a runtime that needed
 * more never gets it by luck. */
struct tract *fresh_take(uint64_t size, uint64_t alignment, struct range *range);
/* Takes over a range that the caller has mapped. */
struct tract *fresh_adopt(struct range range);
void fresh_give_back(struct tract *tract);
