/* Chooses the function that names a race, once the stalls that its failure needs are known. */
#pragma once

#include "supervisor/campaign/stall_search.h"

enum { RACE_MOST_STALLS = 8 };

/* The search's rerun must hold a worker that failed with all the needed stalls, which are RACE_MOST_STALLS at most. The
 * stall that has the window becomes the last of those, and `place` its place. Returns 0 for a window in ROCr.
 * `identity` is HIP's build. */
uint32_t race_window_find(struct stall_search *search, const char *identity, struct stall_place *place);
