/* Moves that copy and set bytes in two and three dimensions. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

static struct box pick_box(struct generator *generator) {
    static const unsigned widths[] = {1, 3, 4, 8, 15, 16, 17, 64, 100, 255, 256, 257, 1024};
    struct box box = {widths[generator_below(generator, COUNT_OF(widths))], 1 + generator_below(generator, 6)};
    box.depth = generator_chance(generator, 0.4) ? 1 + generator_below(generator, 3) : 0;
    return box;
}

static unsigned pick_rows(struct generator *generator, struct box box) {
    return box.height +
           (box.depth && !generator_avoids(generator, RULE_SHAPE_SLICES) && generator_chance(generator, 0.3)
                ? 1 + generator_below(generator, 3)
                : 0);
}

/* Lays the box out somewhere in the area. False if it has no room. */
static bool place_box(struct generator *generator, struct box box, const struct area *area, struct surface *surface) {
    static const unsigned paddings[] = {0, 1, 4, 13, 16, 256};
    unsigned pitch = box.width + paddings[generator_below(generator, COUNT_OF(paddings))];
    /* One unusual thing at a time, so that a finding's rule is the right one. */
    surface->rows = area->user_count > 1 ? box.height : pick_rows(generator, box);
    struct extent size = {0, (int64_t)pitch * surface->rows * (box.depth ? box.depth : 1)};
    if (!extent_fits(size, area->size) || (area->user_count > 1 && generator_avoids(generator, RULE_SHAPE_SPAN)))
        return false;
    struct extent start = generator_part_of_size(generator, *area, size).start;
    /* Chance alone would seldom lay small rows across the end of a granule, where one mapping may meet the next. */
    if (area->user_count > 1 && area->size.grans > 1 && size.bytes <= 4096 && generator_chance(generator, 0.7))
        start = (struct extent){area->start.grans + 1 + generator_below(generator, (unsigned)area->size.grans - 1),
                                area->start.bytes - size.bytes / 2};
    surface->address = generator_address(area->name, start);
    surface->pinned = area->kind == PINNED_MEMORY;
    surface->pitch = extent_snippet((struct extent){0, pitch});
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
static void finish_line(struct generator *generator, const char *op, struct box box, struct text *arguments,
                        const char *stream) {
    text_print(arguments, " width=%u height=%u", box.width, box.height);
    if (box.depth)
        text_print(arguments, " depth=%u", box.depth);
    generator_line(generator, "%s_%dd%s%s%s", op, box.depth ? 3 : 2, stream ? "_async" : "", text_string(arguments),
                   stream ? stream : "");
    text_free(arguments);
}

void generator_copy_box(struct generator *generator, struct box box, struct surface to, struct surface from,
                        const char *stream) {
    struct text arguments = {0};
    print_surface(&arguments, box, "dst", "dst_", to);
    print_surface(&arguments, box, "src", "src_", from);
    if (!(to.pinned || from.pinned) || !generator_avoids(generator, RULE_SHAPE_DEFAULT_PINNED))
        text_print(&arguments, "%s", generator_kind_argument(generator));
    finish_line(generator, "copy", box, &arguments, stream);
}

static void write_memset(struct generator *generator, struct box box, struct surface surface, const char *stream) {
    struct text arguments = {0};
    print_surface(&arguments, box, "addr", "", surface);
    text_print(&arguments, " value=%u", 1 + generator_below(generator, 255));
    finish_line(generator, "memset", box, &arguments, stream);
}

static bool may_set(const struct generator *generator, struct box box) {
    return box.width >= 8 || !generator_avoids(generator, RULE_MEMSET_SHORT);
}

/* The whole area is checked afterwards, so that a call which writes between the rows shows too. */
static bool set_box(struct generator *generator) {
    struct box box = pick_box(generator);
    struct area area;
    struct surface surface;
    if (!generator_pick_area(generator, true, &area) || area.kind == PAGEABLE_MEMORY ||
        (area.kind == PINNED_MEMORY && generator_avoids(generator, RULE_SHAPE_PINNED_MEMSET)) ||
        !may_set(generator, box) || !place_box(generator, box, &area, &surface))
        return false;
    bool async = generator_chance(generator, 0.6);
    struct snippet stream = generator_take_for_memset(generator, &area, async);
    write_memset(generator, box, surface, async ? stream.text : NULL);
    generator_check_all(generator, &area);
    return true;
}

static bool copy_box(struct generator *generator) {
    struct box box = pick_box(generator);
    struct area source, destination;
    struct surface from, to;
    if (!generator_pick_area(generator, false, &source) || !generator_pick_area(generator, true, &destination) ||
        areas_share_memory(&source, &destination) || !place_box(generator, box, &source, &from) ||
        !place_box(generator, box, &destination, &to))
        return generator_chance(generator, 0.1) && generator_allocate(generator);
    bool reads_back = source.kind != PAGEABLE_MEMORY && destination.kind == PAGEABLE_MEMORY;
    bool async =
        generator_chance(generator, 0.6) && !(reads_back && generator_avoids(generator, RULE_SHAPE_PAGEABLE_STREAM));
    struct snippet stream = generator_take_for_copy(generator, source, &destination, async);
    generator_copy_box(generator, box, to, from, async ? stream.text : NULL);
    generator_check_all(generator, &destination);
    return true;
}

static struct surface pitched(const struct generator *generator, char letter, unsigned name, unsigned rows) {
    struct surface surface = {generator_name(generator, letter, name), .rows = rows};
    TEXT_SET(surface.pitch.text, "%s.pitch", surface.address.text);
    return surface;
}

/* With the pitch that the runtime chooses. */
static bool use_pitched_memory(struct generator *generator) {
    struct box box = pick_box(generator);
    unsigned rows = pick_rows(generator, box);
    unsigned height = rows * (box.depth ? box.depth : 1);
    unsigned name = ++generator->names;
    if (generator->budget < UINT64_C(2) * (box.width + 1024) * height)
        return false;
    generator->seeds += 2;
    generator_script(
        generator, name,
        "$a = malloc_pitch width=%u height=%u;$b = malloc_pitch width=%u height=%u;fill addr=$a size=$a.size "
        "seed=%u;fill addr=$b size=$b.size seed=%u;",
        box.width, height, box.width + generator_below(generator, 2) * 512, height, generator->seeds - 1,
        generator->seeds);
    if (generator_chance(generator, 0.5) && may_set(generator, box))
        write_memset(generator, box, pitched(generator, 'b', name, rows), NULL);
    else
        generator_copy_box(generator, box, pitched(generator, 'b', name, rows), pitched(generator, 'a', name, rows),
                           NULL);
    generator_script(generator, name, "check addr=$b size=$b.size;stream_sync;free addr=$a;free addr=$b;");
    return true;
}

const struct move shape_moves[] = {
    {set_box, CATEGORY_SHAPE, 4, RULE_SHAPE_OK},
    {copy_box, CATEGORY_SHAPE, 10, RULE_SHAPE_OK},
    {use_pitched_memory, CATEGORY_SHAPE, 1, RULE_SHAPE_OK},
    {0},
};
