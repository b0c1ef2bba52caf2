/* A section that holds many hardware queues, and keeps making and ending others. HIP gives a queue to each stream with
 * a mask of compute units, and shares a few for each priority among the rest. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

enum { SHARE = 256 };

static void create_and_use(struct generator *generator, struct snippet buffer, unsigned index) {
    static const char *const kinds[] = {"_masked", "_masked", "_masked mask=15", " priority=high", " priority=low"};
    generator_script(generator, ++generator->names, "$s = stream_create%s;fill addr=%s+%u size=%d seed=%u stream=$s;",
                     kinds[generator_below(generator, COUNT_OF(kinds))], buffer.text, index * SHARE, SHARE,
                     ++generator->seeds);
}

void generator_hold_queues(struct generator *generator, unsigned lines) {
    unsigned held = 8 + generator_below(generator, 25), churned = 1 + generator_below(generator, 4);
    struct snippet buffer = generator_name(generator, 'd', ++generator->names);
    unsigned first = generator->names + 1;
    generator_line(generator, "%s = malloc size=%u", buffer.text, (held + churned) * SHARE);
    for (unsigned i = 0; i < held; i++)
        create_and_use(generator, buffer, i);
    generator_line(generator, "repeat %u", 1 + lines / 8);
    generator->depth++;
    for (unsigned i = 0; i < churned; i++)
        create_and_use(generator, buffer, held + i);
    for (unsigned i = 0; i < held; i += 1 + generator_below(generator, 4))
        generator_script(generator, first + i, "check addr=%s+%u size=%d stream=$s;", buffer.text, i * SHARE, SHARE);
    for (unsigned i = held; i < held + churned; i++)
        generator_script(generator, first + i,
                         "check addr=%s+%u size=%d stream=$s;stream_sync stream=$s;stream_destroy stream=$s;",
                         buffer.text, i * SHARE, SHARE);
    generator_line(generator, "delay 2ms");
    generator->depth--;
    generator_line(generator, "end");
}
