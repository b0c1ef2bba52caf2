#include "supervisor/fuzz/suspects.h"

enum { PASSES_TO_CLEAR = 100 }; /* for each failure */

/* The score is the square of Ochiai's, less a factor that all rules share. */
enum rule_id suspects_blame(struct suspects *suspects, const bool candidates[RULE_COUNT],
                            const _Atomic uint32_t passes[RULE_COUNT]) {
    enum rule_id likeliest = RULE_NONE;
    double highest = 0;
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        if (!candidates[rule])
            continue;
        double failures = ++suspects->failures[rule], score = failures * failures / (failures + passes[rule]);
        if (score > highest && passes[rule] < PASSES_TO_CLEAR * failures) {
            highest = score;
            likeliest = rule;
        }
    }
    return likeliest;
}
