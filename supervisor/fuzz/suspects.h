/* Guesses which rule is behind failures that show only in a later, ordinary call: a hang in a wait, say. The suspect
 * is the rule that is commonest in the inputs that fail, and rarest in those that pass. Pure.
 *
 * A guess only decides which calls the engines skip for a while. No finding rests on it. */
#pragma once

#include "lib/program/rule.h"

/* All zeros is one that has seen no failure. */
struct suspects {
    uint32_t failures[RULE_COUNT];
};

/* Counts a failure of an input that had calls under the rules in `candidates`, and returns the likeliest of those, or
 * RULE_NONE if all of them nearly always pass. `passes` has the number of inputs that passed with each rule. */
enum rule_id suspects_blame(struct suspects *suspects, const bool candidates[RULE_COUNT],
                            const _Atomic uint32_t passes[RULE_COUNT]);
