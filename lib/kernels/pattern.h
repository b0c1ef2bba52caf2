/* Each write of test data has a tag, from which its bytes follow (see source.h). This makes the tags, and finds the
 * write that a misplaced word came from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A tag keeps the low bits of each: 6 of the process, 4 of the thread, 12 of the seed and 10 of the iteration. */
struct pattern_source {
    uint64_t process, thread, seed, iteration;
};

uint64_t pattern_tag(struct pattern_source source);
struct pattern_source pattern_source_of(uint64_t tag);
/* Reads an aligned pattern word back to its tag and byte position. One random word in 64 also passes. */
bool pattern_trace(uint64_t word, uint64_t *tag, uint64_t *position);
