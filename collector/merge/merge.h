/* Several runs as one. The merged folder holds a copy of each run, and all else in it is worked out from those alone:
 * so the order of merging makes no difference, and nor does merging a run twice. */
#pragma once

#include "collector/findings/known.h"

#include <jansson.h>

/* Returns a new reference to the merged summary, or null. `out` may be null, new, or an earlier merge. If an input is
 * bad, nothing is changed. Unless `known` is null, it decides which findings are known, in place of the runs' lists. */
json_t *merge_runs(char *const *paths, size_t count, const char *out, const struct known *known, struct error *error);
