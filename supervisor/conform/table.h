/* The conformance table, for people. */
#pragma once

#include "lib/base/text.h"

#include <jansson.h>

void table_print(const json_t *table, struct text *text);
/* How many results have this outcome, and aren't known. */
size_t table_count_new(const json_t *table, const char *outcome);
