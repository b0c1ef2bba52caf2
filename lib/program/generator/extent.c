/* Sizes and offsets, with a taste for edges. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/generator/draft.h"

#include <inttypes.h>

struct phrase extent_phrase(struct extent extent) {
    struct phrase phrase;
    if (!extent.grans)
        TEXT_SET(phrase.text, "%s", units_exact_size((uint64_t)extent.bytes).text);
    else if (!extent.bytes)
        TEXT_SET(phrase.text, "%" PRId64 "gran", extent.grans);
    else
        TEXT_SET(phrase.text, "%" PRId64 "gran%+" PRId64, extent.grans, extent.bytes);
    return phrase;
}

/* It fits at the smallest granularity, and no larger one can change that. */
bool extent_fits(struct extent part, struct extent whole) {
    return part.grans <= whole.grans && (whole.grans - part.grans) * 4096 >= part.bytes - whole.bytes;
}

uint64_t extent_bytes(const struct draft *draft, struct extent extent) {
    return (uint64_t)extent.grans * draft->request->granularity + (uint64_t)extent.bytes;
}

static const struct extent edges[] = {
    {0, 1},  {0, 2},   {0, 3},   {0, 7},    {0, 8},    {0, 9},    {0, 15},    {0, 17},    {0, 63},
    {0, 64}, {0, 255}, {0, 257}, {0, 4095}, {0, 4096}, {0, 4097}, {0, 16384}, {0, 65535}, {1, -1},
    {1, 0},  {1, 1},   {2, -1},  {2, 0},    {2, 3},    {3, 0},    {0, 65537},
};

static struct extent pick_edge(struct draft *draft) {
    return edges[draft_below(draft, COUNT_OF(edges))];
}

/* Runtimes change path with size: staging buffers, pinning and sub-allocators all have thresholds of some MiB. */
struct extent draft_allocation_size(struct draft *draft) {
    if (draft_chance(draft, 0.03))
        return (struct extent){0, (INT64_C(1) << (18 + draft_below(draft, 5))) + draft_below(draft, 3) - 1};
    if (draft_chance(draft, 0.3))
        return (struct extent){0, 1 + draft_below(draft, 2U << draft_below(draft, 17))};
    return pick_edge(draft);
}

static struct extent less(struct extent whole, struct extent part) {
    return (struct extent){whole.grans - part.grans, whole.bytes - part.bytes};
}

/* An edge, measured from either end. */
static struct extent pick_near(struct draft *draft, struct extent whole) {
    switch (draft_below(draft, 5)) {
    case 0:
        return less(whole, pick_edge(draft));
    case 1:
        return (struct extent){0, draft_below(draft, 2U << draft_below(draft, 16))};
    case 2:
        return whole;
    default:
        return pick_edge(draft);
    }
}

struct extent draft_size_within(struct draft *draft, struct extent first, struct extent second) {
    const struct extent one = {0, 1};
    for (int tries = 0; tries < 12; tries++) {
        struct extent whole = draft_chance(draft, 0.5) ? first : second;
        struct extent size = draft_chance(draft, 0.3) ? whole : pick_near(draft, whole);
        if (extent_fits(one, size) && extent_fits(size, first) && extent_fits(size, second))
            return size;
    }
    return one;
}

struct extent draft_offset_within(struct draft *draft, struct extent size, struct extent whole) {
    const struct extent zero = {0, 0};
    struct extent room = less(whole, size);
    for (int tries = draft_chance(draft, 0.3) ? 0 : 4; tries > 0; tries--) {
        struct extent offset = pick_near(draft, room);
        if (extent_fits(zero, offset) && extent_fits(offset, room))
            return offset;
    }
    return zero;
}
