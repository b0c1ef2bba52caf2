/* Cuts a long program, such as a recorded one, into seeds that a fuzzer can run and the mutator can keep whole. Pure.
 */
#pragma once

#include "lib/base/text.h"
#include "lib/program/program.h"

enum { MOST_SEEDS = 64 };

/* It owns its texts. */
struct seeds {
    ARRAY(struct text) list;
};

/* Whether the mutator can keep all of its calls. */
bool seeds_is_short(const struct program *program);
/* Whether it has sizes that a seed would reduce. */
bool seeds_is_large(const struct program *program);
/* Each seed is a stretch of calls from up to `threads` threads of one process, after the calls that make their objects.
 * Stretches with the same operations give one seed. If there are still too many, they are taken at even steps. */
struct seeds seeds_cut(const struct program *program, unsigned threads);
void seeds_free(struct seeds *seeds);
