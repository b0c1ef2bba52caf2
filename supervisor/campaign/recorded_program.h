/* Turns the recorded calls of a user's command into a program. */
#pragma once

#include "lib/program/import/import.h"
#include "supervisor/process/supervisor.h"

/* Writes the program of a command's finding: the process that failed, and those of any copy of the command that were
 * at work beside it. They are numbered from `first`. It adds nothing if no call was recorded. */
void recorded_program_of_failure(const struct supervisor *supervisor, const struct child *failed, unsigned first,
                                 struct text *text);
/* Writes all the processes of a command that has ended. The caller frees the report. */
void recorded_program_of_command(const struct child *child, const char *runtime, struct text *text,
                                 struct import_report *report);
