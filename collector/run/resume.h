/* Takes up a run again from its summary: the reverse of summary.c. */
#pragma once

#include "collector/run/run.h"

/* The run must have its `former` summary and its whole setting. This sets everything else but `began` and `ended`. */
bool resume_run(struct run *run, struct error *error);
/* Adds to a summary the findings that only the kernel's log gave before the run was resumed. */
void resume_add_logged_findings(const struct run *run, json_t *summary);
