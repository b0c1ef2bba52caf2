/* The forms of a report. Each takes JSON from clean_copy, and adds to the caller's text. */
#pragma once

#include "base/text.h"

#include <jansson.h>

void form_print_text(const json_t *summary, struct text *text);
void form_print_headline(const json_t *finding, struct text *text);
