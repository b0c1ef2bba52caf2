#include "lib/base/random.h"

uint64_t random_next(struct random *random) {
    uint64_t value = random->state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

uint64_t random_below(struct random *random, uint64_t limit) {
    return limit ? random_next(random) % limit : 0;
}

uint64_t random_between(struct random *random, uint64_t low, uint64_t high) {
    return low + random_below(random, high - low + 1);
}

bool random_chance(struct random *random, double probability) {
    return (double)(random_next(random) >> 11) * 0x1p-53 < probability;
}

uint64_t random_derive(uint64_t seed, uint64_t index) {
    struct random whole = {seed};
    struct random part = {random_next(&whole) ^ index};
    return random_next(&part);
}
