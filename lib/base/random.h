/* Seeded random numbers (SplitMix64): the same seed gives the same sequence on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state; /* the seed, at first */
};

uint64_t random_next(struct random *random);
/* 0 to limit - 1; 0 if limit is 0. */
uint64_t random_below(struct random *random, uint64_t limit);
/* low to high, both included. */
uint64_t random_between(struct random *random, uint64_t low, uint64_t high);
bool random_chance(struct random *random, double probability);
/* An unrelated seed for part number `index` of a seeded whole. */
uint64_t random_derive(uint64_t seed, uint64_t index);
