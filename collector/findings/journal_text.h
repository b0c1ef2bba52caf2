/* A worker's journal as text, for a finding's journal.txt. */
#pragma once

#include "collector/findings/incident.h"
#include "lib/program/program.h"

/* Adds each thread's last calls, with their lines in `program`, and the worker's address ranges. Each section of
 * `program` begins with `prefix_count` statements that the worker did not run. */
void journal_print(const struct evidence *evidence, const struct program *program, unsigned prefix_count,
                   struct text *text);
