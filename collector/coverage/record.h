/* What a run has reached, and reached.json, the file in its folder that keeps that (docs/reference/formats.md). The
 * records of runs on one build of a runtime can be united. */
#pragma once

#include "lib/ipc/fuzz_state.h"
#include "lib/ipc/journal.h"

#include <jansson.h>

#define COVERAGE_FILE "reached.json"

struct coverage_block {
    uint32_t offset;     /* in the library */
    unsigned char marks; /* BLOCK_REACHED and BLOCK_AT_START */
};

/* A library's blocks, in order. It is empty if they were not measured. */
struct coverage_blocks {
    ARRAY(struct coverage_block) list;
};

/* From the least to the most. A function is callable if a form or the worker itself has a call of it. */
enum function_state { FUNCTION_UNUSED, FUNCTION_CALLABLE, FUNCTION_REACHED, FUNCTION_STATES };

/* All zeros is an empty one. It owns its parts until coverage_free. */
struct coverage {
    bool rules[RULE_COUNT];
    struct function_use use; /* of this run's processes; coverage_write names them in `functions` */
    json_t *functions;       /* the enum function_state of each exported function, by its name; or null */
    struct coverage_blocks libraries[FUZZ_LIBRARIES];
    json_t *curve; /* or null */
};

/* For each library: its name, and the keys of the blocks that were reached and of all its blocks. */
extern const struct coverage_library { const char *name, *key, *in_all_key; } coverage_libraries[FUZZ_LIBRARIES];

void coverage_add_journal(struct coverage *coverage, const struct journal *journal);
/* Adds what a campaign's fuzz targets have reached so far. */
void coverage_add_fuzzing(struct coverage *coverage, const struct fuzz_state *state);
/* Adds a point to the curve, for the blocks that it has now. */
void coverage_add_point(struct coverage *coverage, uint64_t elapsed, uint64_t programs);

size_t coverage_count(const struct coverage_blocks *blocks, unsigned marks);
/* The number of blocks that start before that offset. */
size_t coverage_blocks_before(const struct coverage_blocks *blocks, uint32_t offset);

/* `library` is the file of the runtime. */
bool coverage_write(struct coverage *coverage, const char *folder, const char *library, struct error *error);
bool coverage_is_in(const char *folder);
/* Unites the folder's record with this one, whose curve it replaces. */
bool coverage_read(struct coverage *coverage, const char *folder, struct error *error);
void coverage_free(struct coverage *coverage);
