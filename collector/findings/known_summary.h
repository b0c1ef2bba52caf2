/* Known lists and the findings of a summary. Pure. */
#pragma once

#include "collector/findings/known.h"

#define KNOWN_UNMATCHED_REMARK "Known entries that matched nothing: "

/* Sets each finding's `known` by these lists alone, and then does as known_list_unmatched. */
void known_judge_summary(const struct known *known, json_t *summary);
/* Sets `known_unmatched` to the file and line of each of the user's entries that matches no hit, if there are any. */
void known_list_unmatched(const struct known *known, json_t *summary);
/* Adds the entries that would make the finding known, leaving out those that `known` covers already. `known` may be
 * null. */
void known_print_entries(const struct known *known, const json_t *summary, const json_t *finding, struct text *text);
