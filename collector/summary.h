/* A run's summary, for scripts and for people. Each adds to `text`. */
#pragma once

#include "collector/run.h"

void summary_print_json(const struct run *run, struct text *text);
/* One line of incidents.jsonl. */
void summary_print_incident(const struct run *run, const struct finding *finding, const struct evidence *evidence,
                            const struct incident *incident, uint64_t trial, struct text *text);

void summary_print_text(const struct run *run, struct text *text);
/* "NEW 3f9a1c07be42 crash: SIGSEGV in unmap ...", with no newline. */
void summary_print_headline(const struct finding *finding, struct text *text);
/* "soft: HIP 6.3.42134 on ...", likewise. */
void summary_print_subject(const struct run_setting *setting, struct text *text);
