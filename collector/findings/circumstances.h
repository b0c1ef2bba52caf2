/* What is known of a hit beyond its signature, for an entry of a known list to narrow itself by
 * (docs/reference/signatures.md). A hit's circumstances are a JSON object of texts: `call`, `phase`, `kernel`,
 * `command`, `test`, `exit`, `last-line`, `runtime` and `version`. A finding has a list of the distinct ones. The
 * caller owns every reference returned. */
#pragma once

#include "collector/findings/incident.h"

#include <jansson.h>

json_t *circumstances_of_release(enum vendor vendor, int version);
json_t *circumstances_of_log(const struct log_incident *logged);
/* Returns a list of one item, which extends `base`. `words` are the command's arguments. */
json_t *circumstances_of_hit(const json_t *base, const struct incident *incident, const struct text *output,
                             const json_t *words);
/* Returns the finding's list. If it has none stored, the list is worked out from the rest of the summary. */
json_t *circumstances_of_finding(const json_t *summary, const json_t *finding);
/* Adds a copy of each item that the list lacks. A full list gets an empty one, which no narrow entry matches. */
void circumstances_include(json_t *list, const json_t *more);
/* Sets the signature's `test` to the name, as one word with no secret in it. */
void circumstances_set_test(struct signature *signature, const char *name);
