/* The one mutator of every fuzzing engine. It turns programs into programs, with every name valid. It knows the
 * operations' rows and the edges of sizes, and nothing of any bug. */
#pragma once

#include "lib/base/text.h"
#include "lib/program/mutator/guide.h"
#include "lib/program/program.h"

/* What a fuzz target's programs are made of. */
struct fuzz_target {
    const char *name;
    unsigned needs;      /* enum feature */
    const char *profile; /* whose programs are the same kind */
    unsigned threads;
    bool vmm_only;
};

const struct fuzz_target *fuzz_target_at(size_t index);       /* null past the last */
const struct fuzz_target *fuzz_target_find(const char *name); /* null if there is none */
#define FUZZ_TARGET_NAMES "vmm, mixed and threads"

struct mutator {
    const struct fuzz_target *target;
    unsigned features;
    int devices;
    int version;         /* of HIP, among whose functions it chooses; 0 for none */
    struct guide *guide; /* borrowed, or null */
    struct operation_set allowed;
    enum operation_id operations[2 * OP_COUNT]; /* to draw from; the commoner stand twice */
    unsigned operation_count;
    struct program parts, other; /* as in parts.h: what is being changed, and what is spliced into it */
    struct program mutant;       /* the last one */
    struct text output;          /* its text */
};

struct mutator_input {
    const void *bytes;
    size_t length;
};

void mutator_init(struct mutator *mutator, const struct fuzz_target *target, unsigned features, int devices);
/* Keeps it to these operations, and lets it choose among the functions of that release of HIP. */
void mutator_fit(struct mutator *mutator, const struct operation_set *operations, int version);
void mutator_free(struct mutator *mutator);
/* Yields `output`, of at most `limit` bytes. With `partner` it may splice in calls of that. An input that is no
 * program counts as an empty one. */
const struct text *mutator_mutate(struct mutator *mutator, struct mutator_input input,
                                  const struct mutator_input *partner, uint64_t seed, size_t limit);
