/* The evidence of one hit, as files in the run folder. */
#pragma once

#include "collector/run/run.h"
#include "lib/program/program.h"

/* Every pointer is borrowed. */
struct hit_example {
    const struct evidence *evidence;
    const struct incident *incident;
    const json_t *hit; /* null for an error of our own */
    struct program_source program;
    const json_t *circumstances; /* null for an error of our own */
};

/* Writes the folder `name`, whole or not at all, and replaces any that is there. Sets `size` to the disk space that it
 * takes, or to 0 if that would be more than `room` or it could not be written. */
bool example_save(const struct run *run, const char *name, const struct hit_example *example, uint64_t room,
                  uint64_t *size, struct error *error);
/* The part of that size that is for what the summary says of the hit's neighbours. */
uint64_t example_size_in_summary(const json_t *hit);
