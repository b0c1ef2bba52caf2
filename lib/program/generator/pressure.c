/* Moves that ask for much at once. */
#include "lib/base/units.h"
#include "lib/program/generator/draft.h"

#include <inttypes.h>

/* Runtimes spread streams over some four to eight hardware queues. */
static bool crowd_streams(struct draft *draft) {
    enum { SHARE = 256 };
    static const char *const kinds[] = {"", " flags=nonblocking", " flags=nonblocking priority=high", " priority=low"};
    unsigned count = 9 + draft_below(draft, 40);
    unsigned name = ++draft->names;
    if (draft->budget < (uint64_t)count * SHARE || draft->request->threads * (count + DRAFT_STREAMS) > 300)
        return false;
    struct phrase buffer = draft_name(draft, 'd', name);
    draft->names += count;
    draft_line(draft, "%s = malloc size=%u", buffer.text, count * SHARE);
    for (unsigned i = 0; i < count; i++)
        draft_script(draft, name + 1 + i, "$s = stream_create%s;fill addr=%s+%u size=%d seed=%u stream=$s;",
                     kinds[draft_below(draft, 4)], buffer.text, i * SHARE, SHARE, ++draft->seeds);
    for (unsigned i = 0; i < count; i++)
        draft_script(draft, name + 1 + i, "stream_sync stream=$s;stream_destroy stream=$s;");
    draft_script(draft, name, "check addr=$d size=%u;stream_sync;free addr=$d;", count * SHARE);
    return true;
}

/* Takes nearly all that is left of the budget, in one piece or many, and touches only the ends of each. */
static bool fill_budget(struct draft *draft) {
    unsigned count = 1U << draft_below(draft, 4);
    uint64_t size = draft->budget / 16 * 15 / count / MIB * MIB;
    unsigned name = draft->names + 1;
    if (!size)
        return false;
    draft->names += count;
    for (unsigned i = 0; i < count; i++)
        draft_script(draft, name + i, "$d = malloc size=%s;fill addr=$d+%" PRIu64 " size=4KiB seed=%u;",
                     units_exact_size(size).text, i % 2 ? 0 : size - 4 * KIB, ++draft->seeds);
    if (!draft_avoids(draft, RULE_MEM_INFO))
        draft_line(draft, "mem_info");
    for (unsigned i = 0; i < count; i++)
        draft_script(draft, name + i, "check addr=$d+%" PRIu64 " size=4KiB;stream_sync;free addr=$d;",
                     i % 2 ? 0 : size - 4 * KIB);
    return true;
}

const struct move pressure_moves[] = {
    {crowd_streams, THEME_PRESSURE, 1},
    {fill_budget, THEME_PRESSURE, 2},
    {0},
};
