/* The one way in which text from outside enters XML, HTML or SVG. */
#pragma once

#include "lib/base/text.h"

/* Adds `before` and `after` as they are, and between them the clean `value`, escaped for an element's content or for a
 * quoted attribute. */
void markup_add(struct text *text, const char *before, const char *value, const char *after);
/* Likewise, and frees the value. */
void markup_take(struct text *text, const char *before, struct text *value, const char *after);
