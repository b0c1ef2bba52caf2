/* Gives a program that has been cut down its simplest text. */
#pragma once

#include "lib/program/edit.h"

/* Numbers the processes and threads from 0, and names such as p17 from 1, and adds the text. Programs that
 * differ only in those numbers get the same text. */
void tidy_print(struct program *program, struct text *text);
/* Whether one of the process's threads uses a name of another. */
bool tidy_shares_names(const struct program *program, unsigned process);
