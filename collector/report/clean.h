/* Makes text from outside fit to show. What is left can still be markup, which each form escapes in its own way. */
#pragma once

#include "lib/base/text.h"

#include <jansson.h>

/* Like text_add_printable, and also puts '?' for what reorders or hides text, and for what XML forbids. */
void clean_add(struct text *text, const char *bytes, size_t length);
/* Adds JSON with those same characters written as \uXXXX, so that its value is unchanged. */
void clean_add_json(struct text *text, const char *json);
/* Returns a new copy, with every key and string cleaned and of bounded length. Only an `excerpt` and a `folder` keep
 * their newlines, so that no other value can pose as a line of the report. */
json_t *clean_copy(const json_t *json);
