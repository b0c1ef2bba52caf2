/* What changed between two summaries: findings that are new, gone and still there (docs/reference/reports.md). Pure.
 * The summaries may come from anyone's disk: any field can be missing, or hold any value. */
#pragma once

#include "lib/base/text.h"

#include <jansson.h>

struct diff_side {
    const char *path;
    json_t *summary;
};

/* Returns a new reference to the comparison. */
json_t *diff_compare(struct diff_side old, struct diff_side new);
/* Whether it has a new finding that isn't known. */
bool diff_fails(const json_t *diff);
void diff_print(const json_t *diff, struct text *text);

/* The rest is shared by diff's own source files. */

/* Says in `entry`, a copy of the old finding, how much its absence from the new run shows. */
void diff_weigh_absence(json_t *entry, const json_t *old_summary, const json_t *new_summary);
/* Adds a sentence to the entry's `remarks`. */
void diff_remark(json_t *entry, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Whether two findings are the same crash but for its site, which is in another build. */
bool diff_is_only_build(const json_t *a, const json_t *b);
