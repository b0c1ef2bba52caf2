/* How two well-known allocators use VMM, in granules where they have fixed sizes. */
#include "lib/program/generator/draft.h"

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
static void use_tensor(struct draft *draft, unsigned name, int offset, int grans) {
    unsigned start = BLOCK * draft_below(draft, 4);
    unsigned spare = start + BLOCK * draft_below(draft, 4);
    if (draft_chance(draft, 0.5))
        draft_script(draft, name, "fill addr=$p+%dgran+%u size=%dgran-%u seed=%u stream=$s;", offset, start, grans,
                     spare, ++draft->seeds);
    else if (draft_chance(draft, 0.5))
        draft_script(draft, name, "copy_async dst=$p+%dgran-2KiB src=$p+%dgran+%u size=%d stream=$s;", offset + grans,
                     offset, start, BLOCK);
    draft_script(draft, name, "check addr=$p+%dgran size=%dgran stream=$s;", offset, grans);
}

/* Up to four adjacent segments that are all mapped, or all not; the latter from the first gap. */
static struct run pick_run(struct draft *draft, const struct heap *heap, bool mapped) {
    struct run run = {mapped ? (int)draft_below(draft, SEGMENTS) : 0};
    for (int tries = 0; tries < SEGMENTS && (heap->handles[run.first] != 0) != mapped; tries++)
        run.first = (run.first + 1) % SEGMENTS;
    int most = 1 + (int)draft_below(draft, 4);
    while (run.count < most && run.first + run.count < SEGMENTS &&
           (heap->handles[run.first + run.count] != 0) == mapped)
        run.count++;
    return run;
}

/* Sets access from the granule `first` to `end`, and fills what is new: the granules from `fresh` on. */
static void open_range(struct draft *draft, unsigned name, int first, int fresh, int end) {
    draft_script(
        draft, name,
        "set_access addr=$p+%dgran size=%dgran access=rw device=@;fill addr=$p+%dgran size=%dgran seed=%u stream=$s;",
        first, end - first, fresh, end - fresh, ++draft->seeds);
}

static void map_piece(struct draft *draft, unsigned name, int offset, int grans, unsigned handle) {
    draft_script(draft, name, "map addr=$p+%dgran size=%dgran handle=%s;", offset, grans,
                 draft_name(draft, 'h', handle).text);
}

/* All the handles first, then all the mappings, then one call for their access. */
static void expand(struct draft *draft, struct heap *heap) {
    struct run run = pick_run(draft, heap, false);
    run.count = run.count > 1 && draft_avoids(draft, RULE_ACCESS_MULTI) ? 1 : run.count;
    if (!run.count || !draft_spend(draft, extent_bytes(draft, (struct extent){(int64_t)run.count * heap->segment, 0})))
        return;
    for (int i = run.first; i < run.first + run.count; i++) {
        heap->handles[i] = ++draft->names;
        draft_script(draft, heap->handles[i], "$h = create size=%dgran device=@%s;", heap->segment,
                     draft->request->features & FEATURE_SHARING ? " shareable=fd" : "");
    }
    for (int i = run.first; i < run.first + run.count; i++)
        map_piece(draft, heap->name, i * heap->segment, heap->segment, heap->handles[i]);
    int start = run.first * heap->segment;
    open_range(draft, heap->name, start, start, start + run.count * heap->segment);
}

static void shrink(struct draft *draft, struct heap *heap, struct run run) {
    draft_script(draft, heap->name, "check addr=$p+%dgran size=%dgran stream=$s;stream_sync stream=$s;",
                 run.first * heap->segment, run.count * heap->segment);
    for (int i = run.first; i < run.first + run.count; i++) {
        draft_script(draft, heap->name, "unmap addr=$p+%dgran size=%dgran;release handle=%s;", i * heap->segment,
                     heap->segment, draft_name(draft, 'h', heap->handles[i]).text);
        draft->budget += extent_bytes(draft, (struct extent){heap->segment, 0});
        heap->handles[i] = 0;
    }
}

/* PyTorch's expandable segments: a reservation larger than it will need, equal segments of 2 or 20 MiB that fill the
 * first gap, and holes where empty_cache has taken some back. */
void draft_expandable_segments(struct draft *draft, unsigned lines) {
    struct heap heaps[] = {{++draft->names, 1}, {++draft->names, 10}};
    for (int i = 0; i < 2; i++)
        draft_script(draft, heaps[i].name, "$s = stream_create flags=nonblocking;$p = reserve size=9GiB;");
    for (unsigned steps = lines / 4; steps > 0; steps--) {
        struct heap *heap = &heaps[draft_below(draft, 2)];
        struct run run = pick_run(draft, heap, true);
        if (!run.count || draft_chance(draft, 0.25))
            expand(draft, heap);
        else if (draft_chance(draft, 0.25))
            shrink(draft, heap, run);
        else
            use_tensor(draft, heap->name, run.first * heap->segment, run.count * heap->segment);
    }
}

/* At the end llama.cpp unmaps it all in one call on CUDA, and piece by piece on HIP. */
static void destroy_pool(struct draft *draft, unsigned name, const int *ends, int pieces) {
    draft_script(draft, name, "stream_sync stream=$s;stream_destroy stream=$s;");
    if (pieces && draft_chance(draft, 0.5) && !draft_avoids(draft, RULE_UNMAP_MULTI))
        draft_script(draft, name, "unmap addr=$p size=%dgran;", ends[pieces]);
    else
        for (int i = 0; i < pieces; i++)
            draft_script(draft, name, "unmap addr=$p+%dgran size=%dgran;", ends[i], ends[i + 1] - ends[i]);
    if (!draft_avoids(draft, RULE_FREE_USED))
        draft_script(draft, name, "address_free addr=$p size=32GiB;");
    draft->budget += extent_bytes(draft, (struct extent){ends[pieces], 0});
}

/* Where access to one of several unequal pieces is avoided, a pool has equal pieces, or sets the access of all its
 * pieces whenever it grows. */
static void live_one_pool(struct draft *draft, unsigned steps) {
    unsigned name = ++draft->names;
    bool steers = draft_avoids(draft, RULE_ACCESS_UNEQUAL);
    bool opens_all = steers && !draft_avoids(draft, RULE_ACCESS_MULTI) && draft_chance(draft, 0.5);
    bool equal = steers && !opens_all;
    int ends[MAX_PIECES + 1] = {0};
    int pieces = 0;
    draft_script(
        draft, name,
        "$s = stream_create flags=nonblocking;granularity device=@ option=recommended;$p = reserve size=32GiB;");
    for (; steps > 0; steps--) {
        int grans = equal && pieces ? ends[1] : 1 + (int)draft_below(draft, 8);
        if (pieces < MAX_PIECES && (!pieces || draft_chance(draft, 0.2)) &&
            draft_spend(draft, extent_bytes(draft, (struct extent){grans, 0}))) {
            draft_script(draft, ++draft->names, "$h = create size=%dgran device=@;", grans);
            map_piece(draft, name, ends[pieces], grans, draft->names);
            draft_script(draft, draft->names, "release handle=$h;");
            if (opens_all)
                draft_script(draft, name, "stream_sync stream=$s;");
            open_range(draft, name, opens_all ? 0 : ends[pieces], ends[pieces], ends[pieces] + grans);
            ends[pieces + 1] = ends[pieces] + grans;
            pieces++;
        } else if (pieces) {
            int offset = (int)draft_below(draft, (unsigned)ends[pieces]);
            use_tensor(draft, name, offset, 1 + (int)draft_below(draft, (unsigned)(ends[pieces] - offset)));
        }
    }
    destroy_pool(draft, name, ends, pieces);
}

/* llama.cpp's VMM pool: 32 GiB of addresses, and pieces of any size end to end, each released as soon as it is mapped.
 * It never shrinks, but goes as a whole when its context does. */
void draft_growing_pool(struct draft *draft, unsigned lines) {
    unsigned lives = 1 + draft_below(draft, 3);
    for (unsigned life = 0; life < lives; life++)
        live_one_pool(draft, 1 + lines / lives / 3);
}
