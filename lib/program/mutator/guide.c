#include "lib/program/mutator/guide.h"

#include <sys/param.h>

void guide_add_value(struct guide *guide, enum operation_id op, int64_t value) {
    struct guide_row *row = &guide->rows[op];
    for (uint32_t i = 0; i < MIN(row->value_count, GUIDE_VALUES); i++)
        if (row->values[i] == value)
            return;
    row->values[row->value_count++ % GUIDE_VALUES] = value;
}

/* A `switch` compares only with its last case. */
bool guide_draw_value(const struct guide *guide, enum operation_id op, struct random *random, int64_t *value) {
    static const int64_t steps[] = {0, 0, 1, -1};
    const struct guide_row *row = &guide->rows[op];
    uint32_t count = MIN(row->value_count, GUIDE_VALUES);
    if (!count)
        return false;
    *value = row->values[random_below(random, count)];
    if (*value > 0 && random_chance(random, 0.25))
        *value = (int64_t)random_below(random, (uint64_t)*value);
    else
        *value += steps[random_below(random, COUNT_OF(steps))];
    return true;
}

/* An operation that has never been called has no branches yet, and must still get its turn. */
static double promise_of(const struct guide_row *row) {
    enum { UNSEEN_BRANCHES = 20 };
    return (UNSEEN_BRANCHES + (double)row->unreached) / (1 + (double)row->misses);
}

size_t guide_choose(struct guide *guide, const enum operation_id *ops, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (promise_of(&guide->rows[ops[i]]) > promise_of(&guide->rows[ops[best]]))
            best = i;
    guide->rows[ops[best]].misses++;
    return best;
}
