/* How two well-known allocators use VMM, in granules where they have fixed sizes. */
#include "lib/program/generator/state.h"

enum { SEGMENTS = 32, MAX_PIECES = 24, BLOCK = 512 };

/* One large reservation, whose memory comes in pieces, and one stream that uses it. */
struct heap {
    unsigned name;              /* of the reservation $p, and the stream $s */
    int segment;                /* granules */
    unsigned handles[SEGMENTS]; /* their names; 0 where nothing is mapped */
};

struct run {
    int first, count;
};

/* Works on some blocks that start `offset` granules in, as a tensor's kernels do. */
static void use_tensor(struct generator *generator, unsigned name, int offset, int grans) {
    unsigned start = BLOCK * generator_below(generator, 4);
    unsigned spare = start + BLOCK * generator_below(generator, 4);
    if (generator_chance(generator, 0.5))
        generator_script(generator, name, "fill addr=$p+%dgran+%u size=%dgran-%u seed=%u stream=$s;", offset, start,
                         grans, spare, ++generator->seeds);
    else if (generator_chance(generator, 0.5))
        generator_script(generator, name, "copy_async dst=$p+%dgran-2KiB src=$p+%dgran+%u size=%d stream=$s;",
                         offset + grans, offset, start, BLOCK);
    generator_script(generator, name, "check addr=$p+%dgran size=%dgran stream=$s;", offset, grans);
}

/* Up to four adjacent segments that are all mapped, or all not; the latter from the first gap. */
static struct run pick_run(struct generator *generator, const struct heap *heap, bool mapped) {
    struct run run = {mapped ? (int)generator_below(generator, SEGMENTS) : 0};
    for (int tries = 0; tries < SEGMENTS && (heap->handles[run.first] != 0) != mapped; tries++)
        run.first = (run.first + 1) % SEGMENTS;
    int most = 1 + (int)generator_below(generator, 4);
    while (run.count < most && run.first + run.count < SEGMENTS &&
           (heap->handles[run.first + run.count] != 0) == mapped)
        run.count++;
    return run;
}

/* Sets access from the granule `first` to `end`, and fills what is new: the granules from `fresh` on. */
static void open_range(struct generator *generator, unsigned name, int first, int fresh, int end) {
    generator_script(
        generator, name,
        "set_access addr=$p+%dgran size=%dgran access=rw device=@;fill addr=$p+%dgran size=%dgran seed=%u stream=$s;",
        first, end - first, fresh, end - fresh, ++generator->seeds);
}

static void map_piece(struct generator *generator, unsigned name, int offset, int grans, unsigned handle) {
    generator_script(generator, name, "map addr=$p+%dgran size=%dgran handle=%s;", offset, grans,
                     generator_name(generator, 'h', handle).text);
}

/* All the handles first, then all the mappings, then one call for their access. */
static void expand(struct generator *generator, struct heap *heap) {
    struct run run = pick_run(generator, heap, false);
    run.count = run.count > 1 && generator_avoids(generator, RULE_ACCESS_MULTI) ? 1 : run.count;
    if (!run.count ||
        !generator_spend(generator, extent_bytes(generator, (struct extent){(int64_t)run.count * heap->segment, 0})))
        return;
    for (int i = run.first; i < run.first + run.count; i++) {
        heap->handles[i] = ++generator->names;
        generator_script(generator, heap->handles[i], "$h = create size=%dgran device=@%s;", heap->segment,
                         generator->request->features & FEATURE_SHARING ? " shareable=fd" : "");
    }
    for (int i = run.first; i < run.first + run.count; i++)
        map_piece(generator, heap->name, i * heap->segment, heap->segment, heap->handles[i]);
    int start = run.first * heap->segment;
    open_range(generator, heap->name, start, start, start + run.count * heap->segment);
}

static void shrink(struct generator *generator, struct heap *heap, struct run run) {
    generator_script(generator, heap->name, "check addr=$p+%dgran size=%dgran stream=$s;stream_sync stream=$s;",
                     run.first * heap->segment, run.count * heap->segment);
    for (int i = run.first; i < run.first + run.count; i++) {
        generator_script(generator, heap->name, "unmap addr=$p+%dgran size=%dgran;release handle=%s;",
                         i * heap->segment, heap->segment, generator_name(generator, 'h', heap->handles[i]).text);
        generator->budget += extent_bytes(generator, (struct extent){heap->segment, 0});
        heap->handles[i] = 0;
    }
}

/* PyTorch's expandable segments: a reservation larger than it will need, equal segments of 2 or 20 MiB that fill the
 * first gap, and holes where empty_cache has taken some back. */
void generator_expandable_segments(struct generator *generator, unsigned lines) {
    struct heap heaps[] = {{++generator->names, 1}, {++generator->names, 10}};
    for (int i = 0; i < 2; i++)
        generator_script(generator, heaps[i].name, "$s = stream_create flags=nonblocking;$p = reserve size=9GiB;");
    for (unsigned steps = lines / 4; steps > 0; steps--) {
        struct heap *heap = &heaps[generator_below(generator, 2)];
        struct run run = pick_run(generator, heap, true);
        if (!run.count || generator_chance(generator, 0.25))
            expand(generator, heap);
        else if (generator_chance(generator, 0.25))
            shrink(generator, heap, run);
        else
            use_tensor(generator, heap->name, run.first * heap->segment, run.count * heap->segment);
    }
}

/* At the end llama.cpp unmaps it all in one call on CUDA, and piece by piece on HIP. */
static void destroy_pool(struct generator *generator, unsigned name, const int *ends, int pieces) {
    generator_script(generator, name, "stream_sync stream=$s;stream_destroy stream=$s;");
    if (pieces && generator_chance(generator, 0.5) && !generator_avoids(generator, RULE_UNMAP_MULTI))
        generator_script(generator, name, "unmap addr=$p size=%dgran;", ends[pieces]);
    else
        for (int i = 0; i < pieces; i++)
            generator_script(generator, name, "unmap addr=$p+%dgran size=%dgran;", ends[i], ends[i + 1] - ends[i]);
    if (!generator_avoids(generator, RULE_FREE_USED))
        generator_script(generator, name, "address_free addr=$p size=32GiB;");
    generator->budget += extent_bytes(generator, (struct extent){ends[pieces], 0});
}

/* Where access to one of several unequal pieces is avoided, a pool has equal pieces, or sets the access of all its
 * pieces whenever it grows. */
static void live_one_pool(struct generator *generator, unsigned steps) {
    unsigned name = ++generator->names;
    bool steers = generator_avoids(generator, RULE_ACCESS_UNEQUAL);
    bool opens_all = steers && !generator_avoids(generator, RULE_ACCESS_MULTI) && generator_chance(generator, 0.5);
    bool equal = steers && !opens_all;
    int ends[MAX_PIECES + 1] = {0};
    int pieces = 0;
    generator_script(
        generator, name,
        "$s = stream_create flags=nonblocking;granularity device=@ option=recommended;$p = reserve size=32GiB;");
    for (; steps > 0; steps--) {
        int grans = equal && pieces ? ends[1] : 1 + (int)generator_below(generator, 8);
        if (pieces < MAX_PIECES && (!pieces || generator_chance(generator, 0.2)) &&
            generator_spend(generator, extent_bytes(generator, (struct extent){grans, 0}))) {
            generator_script(generator, ++generator->names, "$h = create size=%dgran device=@;", grans);
            map_piece(generator, name, ends[pieces], grans, generator->names);
            generator_script(generator, generator->names, "release handle=$h;");
            if (opens_all)
                generator_script(generator, name, "stream_sync stream=$s;");
            open_range(generator, name, opens_all ? 0 : ends[pieces], ends[pieces], ends[pieces] + grans);
            ends[pieces + 1] = ends[pieces] + grans;
            pieces++;
        } else if (pieces) {
            int offset = (int)generator_below(generator, (unsigned)ends[pieces]);
            use_tensor(generator, name, offset, 1 + (int)generator_below(generator, (unsigned)(ends[pieces] - offset)));
        }
    }
    destroy_pool(generator, name, ends, pieces);
}

/* llama.cpp's VMM pool: 32 GiB of addresses, and pieces of any size end to end, each released as soon as it is mapped.
 * It never shrinks, but goes as a whole when its context does. */
void generator_growing_pool(struct generator *generator, unsigned lines) {
    unsigned lives = 1 + generator_below(generator, 3);
    for (unsigned life = 0; life < lives; life++)
        live_one_pool(generator, 1 + lines / lives / 3);
}
