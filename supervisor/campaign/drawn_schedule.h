/* A schedule that a worker drew under --chaos becomes a part of its program. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Returns the program, or if it has loops `peeled`, which is a text of it with their first rounds written out. */
const struct text *drawn_schedule_prepare(const struct text *program, struct text *peeled);
/* For a worker that has ended: writes the lines into its trial's program and text, and makes its copy of the journal
 * agree with them. It does nothing to a worker that drew no schedule. */
void drawn_schedule_write(struct child *child);
/* Adds that worker's program alone, or with the process that it passes descriptors to. If it is alone, each of its
 * threads ends where it had got to. */
void drawn_schedule_print_reached(const struct child *child, struct text *text);
