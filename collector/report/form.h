/* The forms of a report. Each takes JSON from clean_copy, and adds to the caller's text. */
#pragma once

#include "collector/report/facts.h"

void form_print_text(const json_t *summary, struct text *text);
void form_print_junit(const json_t *summary, struct text *text);
void form_print_markdown(const json_t *summary, struct text *text);
void form_print_html(const json_t *summary, struct text *text);

/* Parts of the text form, which other forms quote. */
void form_print_headline(const json_t *finding, struct text *text);
/* All that stands above the findings. */
void form_print_run(const json_t *summary, struct text *text);
void form_print_facts(const struct facts *facts, int indent, struct text *text);
