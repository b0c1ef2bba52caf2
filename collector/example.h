/* The evidence of one hit, as files in the run folder. */
#pragma once

#include "collector/run.h"
#include "program/program.h"

/* It borrows everything. */
struct example {
    const struct evidence *evidence;
    const struct incident *incident;
    const json_t *hit; /* null for an error of our own */
    struct program_source program;
};

/* Writes the folder `name`, whole or not at all, in place of any that is there. */
bool example_save(const struct run *run, const char *name, const struct example *example, struct error *error);

/* Each thread's last calls, with their lines in `program`, and the address ranges. Each section of the
 * program has `cues` more statements at its start than the worker ran. */
void journal_print(const struct evidence *evidence, const struct program *program, unsigned cues, struct text *text);
