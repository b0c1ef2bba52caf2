/* Sizes and offsets, with a taste for edges. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

#include <inttypes.h>

struct snippet extent_snippet(struct extent extent) {
    struct snippet snippet;
    if (!extent.grans)
        TEXT_SET(snippet.text, "%s", units_exact_size((uint64_t)extent.bytes).text);
    else if (!extent.bytes)
        TEXT_SET(snippet.text, "%" PRId64 "gran", extent.grans);
    else
        TEXT_SET(snippet.text, "%" PRId64 "gran%+" PRId64, extent.grans, extent.bytes);
    return snippet;
}

/* It fits at the smallest granularity, and no larger one can change that. */
bool extent_fits(struct extent part, struct extent whole) {
    return part.grans <= whole.grans && (whole.grans - part.grans) * 4096 >= part.bytes - whole.bytes;
}

uint64_t extent_bytes(const struct generator *generator, struct extent extent) {
    return (uint64_t)extent.grans * generator->request->granularity + (uint64_t)extent.bytes;
}

static const struct extent edges[] = {
    {0, 1},  {0, 2},   {0, 3},   {0, 7},    {0, 8},    {0, 9},    {0, 15},    {0, 17},    {0, 63},
    {0, 64}, {0, 255}, {0, 257}, {0, 4095}, {0, 4096}, {0, 4097}, {0, 16384}, {0, 65535}, {1, -1},
    {1, 0},  {1, 1},   {2, -1},  {2, 0},    {2, 3},    {3, 0},    {0, 65537},
};

static struct extent pick_edge(struct generator *generator) {
    return edges[generator_below(generator, COUNT_OF(edges))];
}

/* The sizes at which HIP and ROCr take another path. */
static const int64_t thresholds[] = {
    16 * KIB,     /* HIP copies less than this with a kernel, or on the CPU */
    32 * KIB,     /* the least that older releases pin for a copy */
    MIB,          /* a piece of HIP's staging buffer */
    2 * MIB,      /* ROCr cuts smaller allocations from blocks of this size */
    4 * MIB - 32, /* the most that one packet of the copy engine moves */
    4 * MIB,      /* HIP's staging buffer */
};

/* The piece in which HIP pins pageable memory, and the size from which it pins it. A pool grows by that much too. */
static const int64_t large_thresholds[] = {32 * MIB, 128 * MIB};

struct extent generator_allocation_size(struct generator *generator) {
    int64_t beside = (int64_t)generator_below(generator, 3) - 1;
    if (!generator->is_in_long_loop && generator_chance(generator, generator->depth ? 0.0003 : 0.003))
        return (struct extent){0, large_thresholds[generator_below(generator, COUNT_OF(large_thresholds))] + beside};
    if (generator_chance(generator, generator->is_in_long_loop ? 0.02 : 0.08))
        return (struct extent){0, thresholds[generator_below(generator, COUNT_OF(thresholds))] + beside};
    if (generator_chance(generator, 0.3))
        return (struct extent){0, 1 + generator_below(generator, 2U << generator_below(generator, 17))};
    return pick_edge(generator);
}

static struct extent less(struct extent whole, struct extent part) {
    return (struct extent){whole.grans - part.grans, whole.bytes - part.bytes};
}

/* An edge, measured from either end. */
static struct extent pick_near(struct generator *generator, struct extent whole) {
    switch (generator_below(generator, 5)) {
    case 0:
        return less(whole, pick_edge(generator));
    case 1:
        return (struct extent){0, generator_below(generator, 2U << generator_below(generator, 16))};
    case 2:
        return whole;
    default:
        return pick_edge(generator);
    }
}

struct extent generator_size_within(struct generator *generator, struct extent first, struct extent second) {
    const struct extent one = {0, 1};
    for (int tries = 0; tries < 12; tries++) {
        struct extent whole = generator_chance(generator, 0.5) ? first : second;
        struct extent size = generator_chance(generator, 0.3) ? whole : pick_near(generator, whole);
        if (extent_fits(one, size) && extent_fits(size, first) && extent_fits(size, second))
            return size;
    }
    return one;
}

struct extent generator_offset_within(struct generator *generator, struct extent size, struct extent whole) {
    const struct extent zero = {0, 0};
    struct extent room = less(whole, size);
    for (int tries = generator_chance(generator, 0.3) ? 0 : 4; tries > 0; tries--) {
        struct extent offset = pick_near(generator, room);
        if (extent_fits(zero, offset) && extent_fits(offset, room))
            return offset;
    }
    return zero;
}
