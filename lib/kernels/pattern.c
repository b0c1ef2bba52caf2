#include "lib/kernels/pattern.h"

#include "lib/kernels/source.h"

/* From bit 0: the word's index, iteration, seed, thread, process, and a mark that tells a pattern from other data. */
enum { ITERATION_BIT = 26, SEED_BIT = 36, THREAD_BIT = 48, PROCESS_BIT = 52, MARK_BIT = 58, MARK = 0x2a };

#define INVERSE_MULTIPLIER 0xf1de83e19937733dULL
_Static_assert(INVERSE_MULTIPLIER *KERNEL_MULTIPLIER == 1, "the pattern must be reversible");

static uint64_t pack(uint64_t value, int from, int to) {
    return (value & ((UINT64_C(1) << (to - from)) - 1)) << from;
}

static uint64_t unpack(uint64_t tag, int from, int to) {
    return pack(tag >> from, 0, to - from);
}

uint64_t pattern_tag(struct pattern_source source) {
    return pack(source.iteration, ITERATION_BIT, SEED_BIT) | pack(source.seed, SEED_BIT, THREAD_BIT) |
           pack(source.thread, THREAD_BIT, PROCESS_BIT) | pack(source.process, PROCESS_BIT, MARK_BIT) |
           (uint64_t)MARK << MARK_BIT;
}

struct pattern_source pattern_source_of(uint64_t tag) {
    return (struct pattern_source){
        .process = unpack(tag, PROCESS_BIT, MARK_BIT),
        .thread = unpack(tag, THREAD_BIT, PROCESS_BIT),
        .seed = unpack(tag, SEED_BIT, THREAD_BIT),
        .iteration = unpack(tag, ITERATION_BIT, SEED_BIT),
    };
}

bool pattern_trace(uint64_t word, uint64_t *tag, uint64_t *position) {
    word = (word ^ word >> 32) * INVERSE_MULTIPLIER;
    word ^= word >> 32;
    uint64_t index = unpack(word, 0, ITERATION_BIT);
    *tag = word - index;
    *position = 8 * index;
    return word >> MARK_BIT == MARK;
}
