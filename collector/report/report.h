/* A run's summary (docs/reference/formats.md) in each form that people and CI systems read. */
#pragma once

#include "lib/base/text.h"

#include <jansson.h>

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_JUNIT, REPORT_HTML, REPORT_MARKDOWN, REPORT_FORMATS };

/* Adds the report to `text`. The files that the summary names are read from its `folder`, where it has one.
 * The summary may come from anyone's disk: any field can be missing, or hold any value of any type. */
void report_print(const json_t *summary, enum report_format format, struct text *text);
/* "NEW   3f9a1c07be42 hipMemUnmap crashes (SIGSEGV) ...", with no newline. */
void report_print_headline(const json_t *finding, struct text *text);
/* "soft: HIP 6.3.42134 on ...", likewise. */
void report_print_runtime(const json_t *summary, struct text *text);
