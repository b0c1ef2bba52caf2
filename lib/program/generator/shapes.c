/* Moves that copy and set bytes in two and three dimensions. */
#include "lib/base/memory.h"
#include "lib/program/generator/draft.h"

static struct box pick_box(struct draft *draft) {
    static const unsigned widths[] = {1, 3, 4, 8, 15, 16, 17, 64, 100, 255, 256, 257, 1024};
    struct box box = {widths[draft_below(draft, COUNT_OF(widths))], 1 + draft_below(draft, 6)};
    box.depth = draft_chance(draft, 0.4) ? 1 + draft_below(draft, 3) : 0;
    return box;
}

static unsigned pick_rows(struct draft *draft, struct box box) {
    return box.height + (box.depth && !draft_avoids(draft, RULE_SHAPE_SLICES) && draft_chance(draft, 0.3)
                             ? 1 + draft_below(draft, 3)
                             : 0);
}

/* Lays the box out somewhere in the area. False if it has no room. */
static bool place_box(struct draft *draft, struct box box, const struct area *area, struct surface *surface) {
    static const unsigned paddings[] = {0, 1, 4, 13, 16, 256};
    unsigned pitch = box.width + paddings[draft_below(draft, COUNT_OF(paddings))];
    /* One unusual thing at a time, so that a finding's rule is the right one. */
    surface->rows = area->user_count > 1 ? box.height : pick_rows(draft, box);
    struct extent size = {0, (int64_t)pitch * surface->rows * (box.depth ? box.depth : 1)};
    if (!extent_fits(size, area->size) || (area->user_count > 1 && draft_avoids(draft, RULE_SHAPE_SPAN)))
        return false;
    surface->address = draft_address(area->name, draft_part_of_size(draft, *area, size).start);
    surface->pinned = area->kind == PINNED_MEMORY;
    surface->pitch = extent_phrase((struct extent){0, pitch});
    return true;
}

/* " dst=p dst_pitch=64", and in three dimensions " dst_rows=4". */
static void print_surface(struct text *line, struct box box, const char *side, const char *prefix,
                          struct surface surface) {
    text_print(line, " %s=%s %spitch=%s", side, surface.address.text, prefix, surface.pitch.text);
    if (box.depth)
        text_print(line, " %srows=%u", prefix, surface.rows);
}

/* `stream` is null for the call that takes none. */
static void finish_line(struct draft *draft, const char *op, struct box box, struct text *arguments,
                        const char *stream) {
    text_print(arguments, " width=%u height=%u", box.width, box.height);
    if (box.depth)
        text_print(arguments, " depth=%u", box.depth);
    draft_line(draft, "%s_%dd%s%s%s", op, box.depth ? 3 : 2, stream ? "_async" : "", text_string(arguments),
               stream ? stream : "");
    text_free(arguments);
}

void draft_copy_box(struct draft *draft, struct box box, struct surface to, struct surface from, const char *stream) {
    struct text arguments = {0};
    print_surface(&arguments, box, "dst", "dst_", to);
    print_surface(&arguments, box, "src", "src_", from);
    if (!(to.pinned || from.pinned) || !draft_avoids(draft, RULE_SHAPE_DEFAULT_PINNED))
        text_print(&arguments, "%s", draft_kind_argument(draft));
    finish_line(draft, "copy", box, &arguments, stream);
}

static void write_memset(struct draft *draft, struct box box, struct surface surface, const char *stream) {
    struct text arguments = {0};
    print_surface(&arguments, box, "addr", "", surface);
    text_print(&arguments, " value=%u", 1 + draft_below(draft, 255));
    finish_line(draft, "memset", box, &arguments, stream);
}

static bool may_set(const struct draft *draft, struct box box) {
    return box.width >= 8 || !draft_avoids(draft, RULE_MEMSET_SHORT);
}

/* The whole area is checked afterwards, so that a call which writes between the rows shows too. */
static bool set_box(struct draft *draft) {
    struct box box = pick_box(draft);
    struct area area;
    struct surface surface;
    if (!draft_pick_area(draft, true, &area) || area.kind == PAGEABLE_MEMORY ||
        (area.kind == PINNED_MEMORY && draft_avoids(draft, RULE_SHAPE_PINNED_MEMSET)) || !may_set(draft, box) ||
        !place_box(draft, box, &area, &surface))
        return false;
    bool async = draft_chance(draft, 0.6);
    struct phrase stream = draft_take_for_memset(draft, &area, async);
    write_memset(draft, box, surface, async ? stream.text : NULL);
    draft_check_all(draft, &area);
    return true;
}

static bool copy_box(struct draft *draft) {
    struct box box = pick_box(draft);
    struct area source, destination;
    struct surface from, to;
    if (!draft_pick_area(draft, false, &source) || !draft_pick_area(draft, true, &destination) ||
        areas_share_memory(&source, &destination) || !place_box(draft, box, &source, &from) ||
        !place_box(draft, box, &destination, &to))
        return draft_chance(draft, 0.1) && draft_allocate(draft);
    bool reads_back = source.kind != PAGEABLE_MEMORY && destination.kind == PAGEABLE_MEMORY;
    bool async = draft_chance(draft, 0.6) && !(reads_back && draft_avoids(draft, RULE_SHAPE_PAGEABLE_STREAM));
    struct phrase stream = draft_take_for_copy(draft, source, &destination, async);
    draft_copy_box(draft, box, to, from, async ? stream.text : NULL);
    draft_check_all(draft, &destination);
    return true;
}

static struct surface pitched(const struct draft *draft, char letter, unsigned name, unsigned rows) {
    struct surface surface = {draft_name(draft, letter, name), .rows = rows};
    TEXT_SET(surface.pitch.text, "%s.pitch", surface.address.text);
    return surface;
}

/* With the pitch that the runtime chooses. */
static bool use_pitched_memory(struct draft *draft) {
    struct box box = pick_box(draft);
    unsigned rows = pick_rows(draft, box);
    unsigned height = rows * (box.depth ? box.depth : 1);
    unsigned name = ++draft->names;
    if (draft->budget < UINT64_C(2) * (box.width + 1024) * height)
        return false;
    draft->seeds += 2;
    draft_script(draft, name,
                 "$a = malloc_pitch width=%u height=%u;$b = malloc_pitch width=%u height=%u;fill addr=$a size=$a.size "
                 "seed=%u;fill addr=$b size=$b.size seed=%u;",
                 box.width, height, box.width + draft_below(draft, 2) * 512, height, draft->seeds - 1, draft->seeds);
    if (draft_chance(draft, 0.5) && may_set(draft, box))
        write_memset(draft, box, pitched(draft, 'b', name, rows), NULL);
    else
        draft_copy_box(draft, box, pitched(draft, 'b', name, rows), pitched(draft, 'a', name, rows), NULL);
    draft_script(draft, name, "check addr=$b size=$b.size;stream_sync;free addr=$a;free addr=$b;");
    return true;
}

const struct move shape_moves[] = {
    {set_box, THEME_SHAPE, 4, RULE_SHAPE_OK},
    {copy_box, THEME_SHAPE, 10, RULE_SHAPE_OK},
    {use_pitched_memory, THEME_SHAPE, 1, RULE_SHAPE_OK},
    {0},
};
