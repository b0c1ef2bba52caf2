/* The text of a bug report, in Markdown, under the headings of ROCm's issue form. */
#pragma once

#include "repro/bundle/bundle.h"

#include <jansson.h>

/* The members of a bundle that the text refers to. */
#define ISSUE_TEXT "ISSUE.md"
#define ISSUE_PROGRAM "program.prog"
#define ISSUE_C_FILE "repro.c"
#define ISSUE_MINIMAL_FILE "minimal.c"
#define ISSUE_LOG "rerun-log.txt"
#define ISSUE_KERNEL_LOG "run-kernel-log.txt"
#define ISSUE_ROCMINFO "rocminfo.txt"
#define ISSUE_DRIVER "driver.txt"

#define ISSUE_NO_ROOM "the run did not save this finding's files, because --disk or the disk was full"

/* Each function takes a record that is redacted already. The first two add plain text, and the last adds Markdown. */
void issue_print_title(const json_t *record, struct text *text);
/* Lines for the reruns and for the run, where each has a rate. */
void issue_print_rates(const json_t *record, struct text *text);
void issue_print(const json_t *record, const struct bundle *bundle, struct text *text);
