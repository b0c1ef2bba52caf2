/* Moves that fill, copy and check any memory. */
#include "lib/program/generator/state.h"

#include <string.h>

/* Mostly the stream that has the area already, since every change of stream costs a wait. */
static int pick_stream_for(struct generator *generator, const struct area *area) {
    return *area->users[0] != IDLE && generator_chance(generator, 0.7) ? *area->users[0]
                                                                       : generator_pick_stream(generator);
}

void area_set_user(const struct area *area, int stream) {
    for (unsigned i = 0; i < area->user_count; i++)
        *area->users[i] = stream;
}

static void take(struct generator *generator, const struct area *area, int stream) {
    generator_order(generator, area, stream);
    area_set_user(area, stream);
}

struct snippet generator_take_for_memset(struct generator *generator, const struct area *area, bool async) {
    int stream = async ? pick_stream_for(generator, area) : NULL_STREAM;
    take(generator, area, stream);
    return generator_stream_argument(generator, async ? stream : IDLE);
}

struct snippet generator_take_for_copy(struct generator *generator, struct area from, const struct area *to,
                                       bool async) {
    bool to_host = to->kind != DEVICE_MEMORY;
    int stream = async ? pick_stream_for(generator, &from) : NULL_STREAM;
    int after = to_host && from.kind != DEVICE_MEMORY ? IDLE : stream;
    /* NVIDIA's driver can read a pinned source too early: see corpus/defects/cuda-pinned-source-read-early.prog. */
    from.needs_explicit_order |= async && from.kind == PINNED_MEMORY;
    generator_order(generator, &from, after);
    generator_order(generator, to, after);
    area_set_user(&from, !async && to_host ? IDLE : stream);
    area_set_user(to, !async && to_host ? IDLE : stream);
    return generator_stream_argument(generator, async ? stream : IDLE);
}

const char *generator_kind_argument(struct generator *generator) {
    return generator_chance(generator, 0.4) ? " kind=default" : "";
}

/* Takes the area for a kernel, and returns the stream argument. The host works on pageable memory itself. */
static struct snippet take_for_kernel(struct generator *generator, const struct area *area) {
    int stream = area->kind == PAGEABLE_MEMORY ? IDLE : pick_stream_for(generator, area);
    take(generator, area, stream);
    return generator_stream_argument(generator, stream);
}

struct area generator_part_of_size(struct generator *generator, struct area area, struct extent size) {
    struct extent offset = generator_offset_within(generator, size, area.size);
    area.start = (struct extent){area.start.grans + offset.grans, area.start.bytes + offset.bytes};
    area.size = size;
    return area;
}

static struct area part_of(struct generator *generator, struct area area) {
    return generator_part_of_size(generator, area, generator_size_within(generator, area.size, area.size));
}

static void write_kernel(struct generator *generator, const struct area *area, const char *op, struct snippet stream) {
    struct snippet seed = {""};
    if (strstr(op, "fill"))
        TEXT_SET(seed.text, " seed=%u", ++generator->seeds);
    generator_line(generator, "%s addr=%s size=%s%s%s", op, generator_address(area->name, area->start).text,
                   extent_snippet(area->size).text, seed.text, stream.text);
}

void generator_fill_all(struct generator *generator, const struct area *area) {
    write_kernel(generator, area, "fill", take_for_kernel(generator, area));
}

void generator_check_all(struct generator *generator, const struct area *area) {
    write_kernel(generator, area, "check", take_for_kernel(generator, area));
}

void generator_add_checked_work(struct generator *generator, int stream) {
    struct area area;
    if (!generator_pick_area(generator, true, &area) || area.kind == PAGEABLE_MEMORY)
        return;
    area = part_of(generator, area);
    take(generator, &area, stream);
    write_kernel(generator, &area, "fill", generator_stream_argument(generator, stream));
    write_kernel(generator, &area, "check", generator_stream_argument(generator, stream));
}

static bool fill(struct generator *generator) {
    struct area area;
    if (!generator_pick_area(generator, true, &area))
        return generator_allocate(generator);
    area = part_of(generator, area);
    generator_fill_all(generator, &area);
    return true;
}

static bool check(struct generator *generator) {
    struct area area;
    if (!generator_pick_area(generator, false, &area))
        return false;
    area = generator_chance(generator, 0.5) ? part_of(generator, area) : area;
    generator_check_all(generator, &area);
    return true;
}

/* Keeps the GPU busy: many launches with no wait between them. */
static bool burst(struct generator *generator) {
    struct area area;
    if (generator->request->calls || generator->is_in_long_loop || !generator_pick_area(generator, true, &area) ||
        area.kind == PAGEABLE_MEMORY)
        return false;
    area = part_of(generator, area);
    if (area.size.bytes > 1 << 17)
        return false;
    struct snippet stream = take_for_kernel(generator, &area);
    generator_line(generator, "repeat %u", 2U << generator_below(generator, 6));
    generator->depth++;
    write_kernel(generator, &area, "fill", stream);
    write_kernel(generator, &area, "check", stream);
    generator->depth--;
    generator_line(generator, "end");
    return true;
}

static bool set_bytes(struct generator *generator) {
    static const unsigned values[] = {0, 1, 0x5a, 0x80, 0xff};
    struct area area;
    if (!generator_pick_area(generator, true, &area) || area.kind != DEVICE_MEMORY ||
        (area.user_count > 1 && generator_avoids(generator, RULE_MEMSET_SPAN)))
        return false;
    struct area part = part_of(generator, area);
    if (generator_avoids(generator, RULE_MEMSET_SHORT) && part.start.bytes % 8 &&
        !extent_fits((struct extent){0, 8}, part.size))
        return false;
    bool async = generator_chance(generator, 0.7);
    struct snippet stream = generator_take_for_memset(generator, &area, async);
    generator_line(generator, "memset%s addr=%s size=%s value=%u%s", async ? "_async" : "",
                   generator_address(part.name, part.start).text, extent_snippet(part.size).text,
                   values[generator_below(generator, 5)], stream.text);
    if (generator_chance(generator, 0.6))
        generator_check_all(generator, &area);
    return true;
}

bool areas_share_memory(const struct area *a, const struct area *b) {
    for (unsigned i = 0; i < a->user_count; i++)
        for (unsigned j = 0; j < b->user_count; j++)
            if (a->users[i] == b->users[j])
                return true;
    return false;
}

/* The whole destination is checked afterwards, so that a copy which strays past its range shows too. */
static bool copy(struct generator *generator) {
    struct area source;
    struct area destination;
    if (!generator_pick_area(generator, false, &source) || !generator_pick_area(generator, true, &destination) ||
        areas_share_memory(&source, &destination))
        return generator_chance(generator, 0.3) && generator_allocate(generator);
    struct extent size = generator_size_within(generator, source.size, destination.size);
    struct area from = generator_part_of_size(generator, source, size);
    struct area to = generator_part_of_size(generator, destination, size);
    bool async = generator_chance(generator, 0.75);
    struct snippet stream = generator_take_for_copy(generator, from, &to, async);
    generator_line(generator, "copy%s dst=%s src=%s size=%s%s%s", async ? "_async" : "",
                   generator_address(to.name, to.start).text, generator_address(from.name, from.start).text,
                   extent_snippet(size).text, generator_kind_argument(generator), stream.text);
    if (generator_chance(generator, 0.7))
        generator_check_all(generator, &destination);
    return true;
}

/* A host function takes the place of a kernel. */
static bool call_back(struct generator *generator) {
    struct area area;
    if (!generator_pick_area(generator, true, &area) || area.kind != PINNED_MEMORY)
        return false;
    struct area part = part_of(generator, area);
    bool fills = generator_chance(generator, 0.5);
    write_kernel(generator, &part, fills ? "callback_fill" : "callback_check", take_for_kernel(generator, &area));
    if (fills)
        generator_check_all(generator, &area);
    return true;
}

const struct move data_moves[] = {
    {fill, CATEGORY_KERNEL, 4},
    {check, CATEGORY_KERNEL, 4},
    {burst, CATEGORY_KERNEL, 2},
    {set_bytes, CATEGORY_COPY, 3},
    {copy, CATEGORY_COPY, 8},
    {call_back, CATEGORY_STREAM, 4, RULE_CALLBACK},
    {0},
};
