/* The targets under libFuzzer. Our own code isn't instrumented: the feedback goes in its extra counters. */
#include "fuzz/harness.h"
#include "fuzz/memos.h"

#include <string.h>
#include <xxhash.h>

__attribute__((section("__libfuzzer_extra_counters"), used,
               aligned(64))) static unsigned char counters[HARNESS_COUNTERS];

static struct fuzz_state *state;
static bool has_started, has_mutated;

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    (void)count, (void)arguments;
    state = harness_load();
    return 0;
}

/* It starts at the first input, since libFuzzer installs its signal handlers after LLVMFuzzerInitialize. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    if (!has_started) {
        has_started = true;
        harness_start();
        harness_take_over();
    }
    bool is_from_corpus = *state->hits && !has_mutated;
    uint64_t hash = is_from_corpus ? XXH3_64bits(bytes, length) : 0;
    if (is_from_corpus && memos_recall(state, hash, counters))
        return 0;
    /* `hipshake fuzz` starts another process. */
    if (*state->hits && harness_is_cluttered())
        _Exit(0);
    /* libFuzzer stops if its first inputs give no feature at all. */
    if (!harness_run(bytes, length, counters))
        counters[0] = 1;
    if (is_from_corpus)
        memos_keep(state, hash, counters);
    return 0;
}

static size_t take_output(const struct text *text, uint8_t *bytes) {
    has_mutated = true;
    memcpy(bytes, text->bytes, text->length);
    return text->length;
}

static size_t within(size_t limit) {
    return limit < FUZZ_MAX_INPUT ? limit : FUZZ_MAX_INPUT;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t limit, unsigned seed) {
    return take_output(
        mutator_mutate(harness_mutator(), (struct mutator_input){bytes, length}, NULL, seed, within(limit)), bytes);
}

/* libFuzzer asks for this in half of its mutations. So many splices would make every input long and slow. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *other, size_t other_length,
                                 uint8_t *output, size_t limit, unsigned seed) {
    enum { CALLS_PER_SPLICE = 8 };
    struct mutator_input partner = {other, other_length};
    return take_output(mutator_mutate(harness_mutator(), (struct mutator_input){bytes, length},
                                      seed % CALLS_PER_SPLICE ? NULL : &partner, seed, within(limit)),
                       output);
}
