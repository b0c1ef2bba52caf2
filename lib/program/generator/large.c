/* Moves that need much memory, or that end all of it. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

/* Applications map megabytes, whatever the granularity. Only the two ends of the mapping are touched. */
static bool map_large_handle(struct generator *generator) {
    static const struct extent sizes[] = {{0, 2 * MIB}, {1, 2 * MIB}, {3, 4 * MIB}, {0, 20 * MIB}, {0, 64 * MIB}};
    struct extent size = sizes[generator_below(generator, COUNT_OF(sizes))];
    struct snippet whole = extent_snippet(size);
    unsigned name = ++generator->names;
    if (generator->request->granularity > 2 * MIB || generator->budget < extent_bytes(generator, size) ||
        (generator->depth && generator_avoids(generator, RULE_FREE_USED)))
        return false;
    generator_script(generator, name,
                     "$p = reserve size=%s;$h = create size=%s device=@;map addr=$p size=%s handle=$h;"
                     "set_access addr=$p size=%s access=rw device=@;",
                     whole.text, whole.text, whole.text, whole.text);
    generator_script(
        generator, name,
        "fill addr=$p size=4099 seed=%u;fill addr=$p+%s-4099 size=4099 seed=%u;"
        "check addr=$p size=4099;check addr=$p+%s-4099 size=4099;stream_sync;unmap addr=$p size=%s;release handle=$h;",
        generator->seeds + 1, whole.text, generator->seeds + 2, whole.text, whole.text);
    generator->seeds += 2;
    if (!generator_avoids(generator, RULE_FREE_USED))
        generator_script(generator, name, "address_free addr=$p size=%s;", whole.text);
    return true;
}

static bool holds_other_objects(const struct generator *generator) {
    for (size_t i = 0; i < GENERATOR_REGIONS; i++)
        if (generator->regions[i].name)
            return true;
    return generator->window;
}

/* A test suite resets the device between its tests, whatever they have left alive. */
static bool reset(struct generator *generator) {
    if (generator->depth || !generator_has_one_thread(generator) || generator->request->devices > 1 ||
        generator->request->pairing || holds_other_objects(generator))
        return false;
    generator_tear_down(generator);
    return generator_expand_script(
        generator, "<$s = stream_create;$d = malloc size=#;fill addr=$d size=# seed=! stream=$s;|>"
                   "<$b = host_alloc size=#;|><$e = event_create;event_record event=$e;|>device_reset;");
}

const struct move large_moves[] = {
    {map_large_handle, CATEGORY_VMM, 1, RULE_MAP_OK, FEATURE_RECENT},
    {reset, CATEGORY_DEVICE, 6, RULE_RESET_OK, FEATURE_RECENT | FEATURE_RESET},
    {0},
};
