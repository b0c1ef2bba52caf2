/* What a campaign has learnt from the runtime's code, for each operation: how many branches beside its paths have not
 * been taken, and which constants those branches compare with. All the campaign's processes share one. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/program/operation.h"

enum { GUIDE_VALUES = 48 };

/* All zeros is one that knows nothing. */
struct guide {
    struct guide_row {
        _Atomic uint32_t unreached; /* blocks that one more branch of its calls would reach */
        _Atomic uint32_t misses;    /* how often it was chosen since it last reached a new block */
        _Atomic uint32_t value_count;
        _Atomic int64_t values[GUIDE_VALUES];
    } rows[OP_COUNT];
};

/* Once the row is full, the oldest value gives way. */
void guide_add_value(struct guide *guide, enum operation_id op, int64_t value);
/* One of the operation's values, a neighbour of it, or a number below it. False if it has none. */
bool guide_draw_value(const struct guide *guide, enum operation_id op, struct random *random, int64_t *value);
/* The index of the most promising of these operations, which is then charged with a miss. */
size_t guide_choose(struct guide *guide, const enum operation_id *ops, size_t count);
