/* How two well-known allocators use VMM, in their own sizes. Only a tensor here and there is written and checked. */
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

enum { SEGMENTS = 32, MAX_PIECES = 24, BLOCK = 512, TENSOR = 64 * 1024 };

/* One large reservation, whose memory comes in pieces, and one stream that uses it. */
struct heap {
    unsigned name;              /* of the reservation $p, and the stream $s */
    int segment;                /* in units */
    unsigned handles[SEGMENTS]; /* their names; 0 where nothing is mapped */
};

struct run {
    int first, count;
};

/* A unit is 2 MiB, or a granule where that is larger. */
static struct extent units(const struct generator *generator, int count) {
    return generator->request->granularity > 2 * MIB ? (struct extent){count, 0}
                                                     : (struct extent){0, count * (int64_t)(2 * MIB)};
}

static struct extent sum(struct extent one, struct extent other, int sign) {
    return (struct extent){one.grans + sign * other.grans, one.bytes + sign * other.bytes};
}

#define SAID(extent) extent_snippet(extent).text

/* Works on a tensor at the start of a piece; or on one across that start, if the piece before it is mapped. */
static void use_tensor(struct generator *generator, unsigned name, struct extent start, bool may_cross) {
    unsigned offset = BLOCK * generator_below(generator, 4);
    start.bytes -= may_cross && generator_chance(generator, 0.5) ? TENSOR / 2 : 0;
    if (generator_chance(generator, 0.5))
        generator_script(generator, name, "fill addr=$p+%s+%u size=%u seed=%u stream=$s;", SAID(start), offset,
                         TENSOR - 2 * offset, ++generator->seeds);
    else if (generator_chance(generator, 0.5))
        generator_script(generator, name, "copy_async dst=$p+%s+%d src=$p+%s+%u size=%d stream=$s;", SAID(start),
                         TENSOR - 2048, SAID(start), offset, BLOCK);
    generator_script(generator, name, "check addr=$p+%s size=%d stream=$s;", SAID(start), TENSOR);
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

static void open_range(struct generator *generator, unsigned name, struct extent start, struct extent end) {
    generator_script(generator, name, "set_access addr=$p+%s size=%s access=rw device=@;", SAID(start),
                     SAID(sum(end, start, -1)));
}

static void fill_ends(struct generator *generator, unsigned name, struct extent start, struct extent end) {
    generator_script(generator, name, "fill addr=$p+%s size=%d seed=%u stream=$s;", SAID(start), TENSOR,
                     ++generator->seeds);
    generator_script(generator, name, "fill addr=$p+%s-%d size=%d seed=%u stream=$s;", SAID(end), TENSOR, TENSOR,
                     ++generator->seeds);
}

static void map_piece(struct generator *generator, unsigned name, struct extent start, struct extent size,
                      unsigned handle) {
    generator_script(generator, name, "map addr=$p+%s size=%s handle=%s;", SAID(start), SAID(size),
                     generator_name(generator, 'h', handle).text);
}

static struct extent segments(const struct generator *generator, const struct heap *heap, int count) {
    return units(generator, count * heap->segment);
}

/* All the handles first, then all the mappings, then one call for their access. */
static void expand(struct generator *generator, struct heap *heap) {
    struct run run = pick_run(generator, heap, false);
    run.count = run.count > 1 && generator_avoids(generator, RULE_ACCESS_MULTI) ? 1 : run.count;
    int end = run.first + run.count;
    if (!run.count || !generator_spend(generator, extent_bytes(generator, segments(generator, heap, run.count))))
        return;
    for (int i = run.first; i < end; i++) {
        heap->handles[i] = ++generator->names;
        generator_script(generator, heap->handles[i], "$h = create size=%s device=@%s;",
                         SAID(segments(generator, heap, 1)),
                         generator->request->features & FEATURE_SHARING ? " shareable=fd" : "");
    }
    for (int i = run.first; i < end; i++)
        map_piece(generator, heap->name, segments(generator, heap, i), segments(generator, heap, 1), heap->handles[i]);
    open_range(generator, heap->name, segments(generator, heap, run.first), segments(generator, heap, end));
    for (int i = run.first; i < end; i++)
        fill_ends(generator, heap->name, segments(generator, heap, i), segments(generator, heap, i + 1));
}

static void shrink(struct generator *generator, struct heap *heap, struct run run) {
    generator_script(generator, heap->name, "check addr=$p+%s size=%s stream=$s;stream_sync stream=$s;",
                     SAID(segments(generator, heap, run.first)), SAID(segments(generator, heap, run.count)));
    for (int i = run.first; i < run.first + run.count; i++) {
        generator_script(generator, heap->name, "unmap addr=$p+%s size=%s;release handle=%s;",
                         SAID(segments(generator, heap, i)), SAID(segments(generator, heap, 1)),
                         generator_name(generator, 'h', heap->handles[i]).text);
        generator->budget += extent_bytes(generator, segments(generator, heap, 1));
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
            use_tensor(generator, heap->name, segments(generator, heap, run.first + run.count - 1), run.count > 1);
    }
}

/* At the end llama.cpp unmaps it all in one call on CUDA, and piece by piece on HIP. */
static void destroy_pool(struct generator *generator, unsigned name, const struct extent *ends, int pieces) {
    generator_script(generator, name, "stream_sync stream=$s;stream_destroy stream=$s;");
    if (pieces && generator_chance(generator, 0.5) && !generator_avoids(generator, RULE_UNMAP_MULTI))
        generator_script(generator, name, "unmap addr=$p size=%s;", SAID(ends[pieces]));
    else
        for (int i = 0; i < pieces; i++)
            generator_script(generator, name, "unmap addr=$p+%s size=%s;", SAID(ends[i]),
                             SAID(sum(ends[i + 1], ends[i], -1)));
    if (!generator_avoids(generator, RULE_FREE_USED))
        generator_script(generator, name, "address_free addr=$p size=32GiB;");
    generator->budget += extent_bytes(generator, ends[pieces]);
}

/* Where access to one of several unequal pieces is avoided, a pool has equal pieces, or sets the access of all its
 * pieces whenever it grows. */
static void live_one_pool(struct generator *generator, unsigned steps) {
    unsigned name = ++generator->names;
    bool steers = generator_avoids(generator, RULE_ACCESS_UNEQUAL);
    bool opens_all = steers && !generator_avoids(generator, RULE_ACCESS_MULTI) && generator_chance(generator, 0.5);
    bool equal = steers && !opens_all;
    struct extent ends[MAX_PIECES + 1] = {{0}};
    int pieces = 0;
    generator_script(
        generator, name,
        "$s = stream_create flags=nonblocking;granularity device=@ option=recommended;$p = reserve size=32GiB;");
    for (; steps > 0; steps--) {
        struct extent size = sum(units(generator, 1 << generator_below(generator, 5)),
                                 (struct extent){generator_below(generator, 8), 0}, 1);
        size = equal && pieces ? ends[1] : size;
        if (pieces < MAX_PIECES && (!pieces || generator_chance(generator, 0.2)) &&
            generator_spend(generator, extent_bytes(generator, size))) {
            ends[pieces + 1] = sum(ends[pieces], size, 1);
            generator_script(generator, ++generator->names, "$h = create size=%s device=@;", SAID(size));
            map_piece(generator, name, ends[pieces], size, generator->names);
            generator_script(generator, generator->names, "release handle=$h;");
            if (opens_all)
                generator_script(generator, name, "stream_sync stream=$s;");
            open_range(generator, name, ends[opens_all ? 0 : pieces], ends[pieces + 1]);
            fill_ends(generator, name, ends[pieces], ends[pieces + 1]);
            pieces++;
        } else if (pieces) {
            unsigned piece = generator_below(generator, (unsigned)pieces);
            use_tensor(generator, name, ends[piece], piece > 0);
        }
    }
    destroy_pool(generator, name, ends, pieces);
}

/* llama.cpp's VMM pool: 32 GiB of addresses, and pieces of some megabytes end to end, each rounded up only to the
 * granularity, and released as soon as it is mapped. It never shrinks, but goes as a whole when its context does. */
void generator_growing_pool(struct generator *generator, unsigned lines) {
    unsigned lives = 1 + generator_below(generator, 3);
    for (unsigned life = 0; life < lives; life++)
        live_one_pool(generator, 1 + lines / lives / 3);
}
