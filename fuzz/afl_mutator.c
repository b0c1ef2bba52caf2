/* The mutator, as the library that afl-fuzz loads. It runs in afl-fuzz itself, and so has no runtime to ask. */
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/ipc/fuzz_state.h"

#include <stdio.h>

struct mutation {
    struct mutator mutator;
    struct random random;
};

static unsigned number_in(const char *name, unsigned usual) {
    const char *value = getenv(name);
    return value ? (unsigned)strtoul(value, NULL, 10) : usual;
}

void *afl_custom_init(void *engine, unsigned seed) {
    (void)engine;
    const char *name = getenv(FUZZ_TARGET_VARIABLE);
    const struct fuzz_target *target = fuzz_target_find(name && *name ? name : "vmm");
    if (!target) {
        fprintf(stderr, "hipshake: '%s' is not one of the targets " FUZZ_TARGET_NAMES "\n", name);
        exit(2);
    }
    struct mutation *mutation = memory_new(1, sizeof *mutation);
    mutation->random.state = seed;
    mutator_init(&mutation->mutator, target, number_in(FUZZ_FEATURES_VARIABLE, FEATURE_ALL),
                 (int)number_in(FUZZ_DEVICES_VARIABLE, 1));
    struct operation_set operations = {{false}};
    const char *left_out = getenv(FUZZ_LEFT_OUT_VARIABLE) ?: "";
    for (size_t op = 0; left_out[op] && op < OP_COUNT; op++)
        operations.is_left_out[op] = left_out[op] == '1';
    mutator_fit(&mutation->mutator, &operations, (int)number_in(FUZZ_VERSION_VARIABLE, 0));
    const char *path = getenv(FUZZ_STATE_VARIABLE);
    struct fuzz_state *state = path ? fuzz_state_attach(path, &(struct error){""}) : NULL;
    mutation->mutator.guide = state ? &state->guide : NULL;
    return mutation;
}

size_t afl_custom_fuzz(void *context, const uint8_t *bytes, size_t length, uint8_t **output, const uint8_t *other,
                       size_t other_length, size_t limit) {
    struct mutation *mutation = context;
    struct mutator_input partner = {other, other_length};
    bool splices = other && random_chance(&mutation->random, 0.2);
    const struct text *text =
        mutator_mutate(&mutation->mutator, (struct mutator_input){bytes, length}, splices ? &partner : NULL,
                       random_next(&mutation->random), limit < FUZZ_MAX_INPUT ? limit : FUZZ_MAX_INPUT);
    *output = (uint8_t *)text->bytes;
    return text->length;
}

void afl_custom_deinit(void *context) {
    struct mutation *mutation = context;
    mutator_free(&mutation->mutator);
    free(mutation);
}
