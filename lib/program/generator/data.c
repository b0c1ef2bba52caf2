/* Moves that fill, copy and check any memory. */
#include "lib/program/generator/draft.h"

#include <string.h>

/* Mostly the stream that has the area already, since every change of stream costs a wait. */
static int pick_stream_for(struct draft *draft, const struct area *area) {
    return *area->users[0] != IDLE && draft_chance(draft, 0.7) ? *area->users[0] : draft_pick_stream(draft);
}

void area_set_user(const struct area *area, int stream) {
    for (unsigned i = 0; i < area->user_count; i++)
        *area->users[i] = stream;
}

static void take(struct draft *draft, const struct area *area, int stream) {
    draft_order(draft, area, stream);
    area_set_user(area, stream);
}

struct phrase draft_take_for_memset(struct draft *draft, const struct area *area, bool async) {
    int stream = async ? pick_stream_for(draft, area) : NULL_STREAM;
    take(draft, area, stream);
    return draft_stream_argument(draft, async ? stream : IDLE);
}

struct phrase draft_take_for_copy(struct draft *draft, struct area from, const struct area *to, bool async) {
    bool to_host = to->kind != DEVICE_MEMORY;
    int stream = async ? pick_stream_for(draft, &from) : NULL_STREAM;
    int after = to_host && from.kind != DEVICE_MEMORY ? IDLE : stream;
    /* NVIDIA's driver can read a pinned source too early: see corpus/defects/cuda-pinned-source-read-early.prog. */
    from.needs_explicit_order |= async && from.kind == PINNED_MEMORY;
    draft_order(draft, &from, after);
    draft_order(draft, to, after);
    area_set_user(&from, !async && to_host ? IDLE : stream);
    area_set_user(to, !async && to_host ? IDLE : stream);
    return draft_stream_argument(draft, async ? stream : IDLE);
}

const char *draft_kind_argument(struct draft *draft) {
    return draft_chance(draft, 0.4) ? " kind=default" : "";
}

/* Takes the area for a kernel, and returns the stream argument. The host works on pageable memory itself. */
static struct phrase take_for_kernel(struct draft *draft, const struct area *area) {
    int stream = area->kind == PAGEABLE_MEMORY ? IDLE : pick_stream_for(draft, area);
    take(draft, area, stream);
    return draft_stream_argument(draft, stream);
}

struct area draft_part_of_size(struct draft *draft, struct area area, struct extent size) {
    struct extent offset = draft_offset_within(draft, size, area.size);
    area.start = (struct extent){area.start.grans + offset.grans, area.start.bytes + offset.bytes};
    area.size = size;
    return area;
}

static struct area part_of(struct draft *draft, struct area area) {
    return draft_part_of_size(draft, area, draft_size_within(draft, area.size, area.size));
}

static void write_kernel(struct draft *draft, const struct area *area, const char *op, struct phrase stream) {
    struct phrase seed = {""};
    if (strstr(op, "fill"))
        TEXT_SET(seed.text, " seed=%u", ++draft->seeds);
    draft_line(draft, "%s addr=%s size=%s%s%s", op, draft_address(area->name, area->start).text,
               extent_phrase(area->size).text, seed.text, stream.text);
}

void draft_fill_all(struct draft *draft, const struct area *area) {
    write_kernel(draft, area, "fill", take_for_kernel(draft, area));
}

void draft_check_all(struct draft *draft, const struct area *area) {
    write_kernel(draft, area, "check", take_for_kernel(draft, area));
}

static bool fill(struct draft *draft) {
    struct area area;
    if (!draft_pick_area(draft, true, &area))
        return draft_allocate(draft);
    area = part_of(draft, area);
    draft_fill_all(draft, &area);
    return true;
}

static bool check(struct draft *draft) {
    struct area area;
    if (!draft_pick_area(draft, false, &area))
        return false;
    area = draft_chance(draft, 0.5) ? part_of(draft, area) : area;
    draft_check_all(draft, &area);
    return true;
}

/* Keeps the GPU busy: many launches with no wait between them. */
static bool burst(struct draft *draft) {
    struct area area;
    if (draft->request->calls || !draft_pick_area(draft, true, &area) || area.kind == PAGEABLE_MEMORY)
        return false;
    area = part_of(draft, area);
    if (area.size.bytes > 1 << 17)
        return false;
    struct phrase stream = take_for_kernel(draft, &area);
    draft_line(draft, "repeat %u", 2U << draft_below(draft, 6));
    draft->depth++;
    write_kernel(draft, &area, "fill", stream);
    write_kernel(draft, &area, "check", stream);
    draft->depth--;
    draft_line(draft, "end");
    return true;
}

static bool set_bytes(struct draft *draft) {
    static const unsigned values[] = {0, 1, 0x5a, 0x80, 0xff};
    struct area area;
    if (!draft_pick_area(draft, true, &area) || area.kind != DEVICE_MEMORY ||
        (area.user_count > 1 && draft_avoids(draft, RULE_MEMSET_SPAN)))
        return false;
    struct area part = part_of(draft, area);
    if (draft_avoids(draft, RULE_MEMSET_SHORT) && part.start.bytes % 8 &&
        !extent_fits((struct extent){0, 8}, part.size))
        return false;
    bool async = draft_chance(draft, 0.7);
    struct phrase stream = draft_take_for_memset(draft, &area, async);
    draft_line(draft, "memset%s addr=%s size=%s value=%u%s", async ? "_async" : "",
               draft_address(part.name, part.start).text, extent_phrase(part.size).text, values[draft_below(draft, 5)],
               stream.text);
    if (draft_chance(draft, 0.6))
        draft_check_all(draft, &area);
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
static bool copy(struct draft *draft) {
    struct area source;
    struct area destination;
    if (!draft_pick_area(draft, false, &source) || !draft_pick_area(draft, true, &destination) ||
        areas_share_memory(&source, &destination))
        return draft_chance(draft, 0.3) && draft_allocate(draft);
    struct extent size = draft_size_within(draft, source.size, destination.size);
    struct area from = draft_part_of_size(draft, source, size);
    struct area to = draft_part_of_size(draft, destination, size);
    bool async = draft_chance(draft, 0.75);
    struct phrase stream = draft_take_for_copy(draft, from, &to, async);
    draft_line(draft, "copy%s dst=%s src=%s size=%s%s%s", async ? "_async" : "", draft_address(to.name, to.start).text,
               draft_address(from.name, from.start).text, extent_phrase(size).text, draft_kind_argument(draft),
               stream.text);
    if (draft_chance(draft, 0.7))
        draft_check_all(draft, &destination);
    return true;
}

/* A host function takes the place of a kernel. */
static bool call_back(struct draft *draft) {
    struct area area;
    if (!draft_pick_area(draft, true, &area) || area.kind != PINNED_MEMORY)
        return false;
    struct area part = part_of(draft, area);
    bool fills = draft_chance(draft, 0.5);
    write_kernel(draft, &part, fills ? "callback_fill" : "callback_check", take_for_kernel(draft, &area));
    if (fills)
        draft_check_all(draft, &area);
    return true;
}

const struct move data_moves[] = {
    {fill, THEME_KERNEL, 4},
    {check, THEME_KERNEL, 4},
    {burst, THEME_KERNEL, 2},
    {set_bytes, THEME_COPY, 3},
    {copy, THEME_COPY, 8},
    {call_back, THEME_STREAM, 4, RULE_CALLBACK},
    {0},
};
