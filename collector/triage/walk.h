/* From the paths that a user gave to the files under them, in the order of their names, and each once. */
#pragma once

#include "collector/triage/tally.h"

/* "-" is stdin. The file `passed_over`, which may be null, is ours and isn't read. */
void walk_paths(struct triage_tally *tally, char *const *paths, size_t count, const char *passed_over);
