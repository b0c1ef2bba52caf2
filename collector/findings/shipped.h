/* The known lists of corpus/known/, built into the command so that it needs no checkout. */
#pragma once

#include "collector/findings/known.h"

#include <jansson.h>

#define SHIPPED_WORD "shipped" /* as the value of --known */
#define SHIPPED_DEFECT_REMARK "It is listed as defect %s in hipshake's docs/reference/defects.md: %s."
#define SHIPPED_NONE_REMARK "No shipped list covers %s, so --known " SHIPPED_WORD " accepts nothing"

/* The entries of all the lists, each with its defect. They last as long as the process. */
const struct known *shipped_lists(void);
/* Adds those entries. */
void shipped_add(struct known *known);
bool shipped_covers(enum vendor vendor, int version);
/* Sets a finding's `defect`, unless `entry` is null or names none. */
void shipped_set_defect(json_t *finding, const struct known_entry *entry);

/* As known_parse, for a list in which a comment "# Defect ROW: Title" names the entries below it, up to the next blank
 * line or the next such comment. */
bool shipped_parse(struct known *known, const char *text, struct error *error);
