/* Moves that ask for much at once. */
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

#include <inttypes.h>

/* Runtimes spread streams over some four to eight hardware queues. */
static bool crowd_streams(struct generator *generator) {
    enum { SHARE = 256 };
    static const char *const kinds[] = {"", " flags=nonblocking", " flags=nonblocking priority=high", " priority=low"};
    unsigned count = 9 + generator_below(generator, 40);
    unsigned name = ++generator->names;
    if (generator->budget < (uint64_t)count * SHARE || generator->request->threads * (count + GENERATOR_STREAMS) > 300)
        return false;
    struct snippet buffer = generator_name(generator, 'd', name);
    generator->names += count;
    generator_line(generator, "%s = malloc size=%u", buffer.text, count * SHARE);
    for (unsigned i = 0; i < count; i++)
        generator_script(generator, name + 1 + i, "$s = stream_create%s;fill addr=%s+%u size=%d seed=%u stream=$s;",
                         kinds[generator_below(generator, 4)], buffer.text, i * SHARE, SHARE, ++generator->seeds);
    for (unsigned i = 0; i < count; i++)
        generator_script(generator, name + 1 + i, "stream_sync stream=$s;stream_destroy stream=$s;");
    generator_script(generator, name, "check addr=$d size=%u;stream_sync;free addr=$d;", count * SHARE);
    return true;
}

/* Takes nearly all that is left of the budget, in one piece or many, and touches only the ends of each. */
static bool fill_budget(struct generator *generator) {
    unsigned count = 1U << generator_below(generator, 4);
    uint64_t size = generator->budget / 16 * 15 / count / MIB * MIB;
    unsigned name = generator->names + 1;
    if (!size)
        return false;
    generator->names += count;
    for (unsigned i = 0; i < count; i++)
        generator_script(generator, name + i, "$d = malloc size=%s;fill addr=$d+%" PRIu64 " size=4KiB seed=%u;",
                         units_exact_size(size).text, i % 2 ? 0 : size - 4 * KIB, ++generator->seeds);
    if (!generator_avoids(generator, RULE_MEM_INFO))
        generator_line(generator, "mem_info");
    for (unsigned i = 0; i < count; i++)
        generator_script(generator, name + i, "check addr=$d+%" PRIu64 " size=4KiB;stream_sync;free addr=$d;",
                         i % 2 ? 0 : size - 4 * KIB);
    return true;
}

const struct move pressure_moves[] = {
    {crowd_streams, CATEGORY_PRESSURE, 1},
    {fill_budget, CATEGORY_PRESSURE, 2},
    {0},
};
