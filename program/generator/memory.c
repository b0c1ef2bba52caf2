/* Moves that allocate ordinary memory, and that fill, copy and check any. */
#include "program/generator/draft.h"

static const struct {
    char letter;
    const char *allocate, *free;
} kinds[] = {
    [DEVICE_MEMORY] = {'d', "malloc", "free"},
    [PINNED_MEMORY] = {'b', "host_alloc", "host_free"},
    [PAGEABLE_MEMORY] = {'m', "pageable_alloc", "pageable_free"},
};

static struct area area_of(const struct draft *draft, struct draft_buffer *buffer) {
    struct phrase name = draft_name(draft, kinds[buffer->kind].letter, buffer->name);
    return (struct area){name, buffer->kind, {0, 0}, buffer->size, {&buffer->user}, 1};
}

static bool pick_area(struct draft *draft, bool writable, struct area *area) {
    if (draft_chance(draft, 0.4) && draft_pick_mapped_area(draft, writable, area))
        return true;
    int slot = DRAFT_PICK(draft, draft->buffers, true);
    if (slot < 0)
        return draft_pick_mapped_area(draft, writable, area);
    *area = area_of(draft, &draft->buffers[slot]);
    return true;
}

/* Mostly the stream that has the area already, since every change of stream costs a wait. */
static int pick_stream_for(struct draft *draft, const struct area *area) {
    return *area->users[0] != IDLE && draft_chance(draft, 0.7) ? *area->users[0] : draft_pick_stream(draft);
}

static void set_user(const struct area *area, int stream) {
    for (unsigned i = 0; i < area->user_count; i++)
        *area->users[i] = stream;
}

/* Takes the area for a kernel, and returns the stream argument. The host works on pageable memory itself. */
static struct phrase take_for_kernel(struct draft *draft, const struct area *area) {
    int stream = area->kind == PAGEABLE_MEMORY ? IDLE : pick_stream_for(draft, area);
    draft_order(draft, area, stream);
    set_user(area, stream);
    return draft_stream_argument(draft, stream);
}

static struct area part_of_size(struct draft *draft, struct area area, struct extent size) {
    struct extent offset = draft_offset_within(draft, size, area.size);
    area.start = (struct extent){area.start.grans + offset.grans, area.start.bytes + offset.bytes};
    area.size = size;
    return area;
}

static struct area part_of(struct draft *draft, struct area area) {
    return part_of_size(draft, area, draft_size_within(draft, area.size, area.size));
}

static void write_kernel(struct draft *draft, const struct area *area, bool fill, struct phrase stream) {
    struct phrase seed = {""};
    if (fill)
        TEXT_SET(seed.text, " seed=%u", ++draft->seeds);
    draft_line(draft, "%s addr=%s size=%s%s%s", fill ? "fill" : "check", draft_address(area->name, area->start).text,
               extent_phrase(area->size).text, seed.text, stream.text);
}

void draft_fill_all(struct draft *draft, const struct area *area) {
    write_kernel(draft, area, true, take_for_kernel(draft, area));
}

void draft_check_all(struct draft *draft, const struct area *area) {
    write_kernel(draft, area, false, take_for_kernel(draft, area));
}

bool draft_allocate(struct draft *draft) {
    static const enum memory_kind mix[] = {DEVICE_MEMORY, DEVICE_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY};
    int slot = DRAFT_PICK(draft, draft->buffers, false);
    struct extent size = draft_allocation_size(draft);
    if (slot < 0 || !draft_spend(draft, extent_bytes(draft, size)))
        return false;
    struct draft_buffer *buffer = &draft->buffers[slot];
    *buffer = (struct draft_buffer){++draft->names, false, mix[draft_below(draft, 4)], size, IDLE};
    struct area area = area_of(draft, buffer);
    draft_line(draft, "%s = %s size=%s", area.name.text, kinds[buffer->kind].allocate, extent_phrase(size).text);
    if (draft_chance(draft, 0.9))
        draft_fill_all(draft, &area);
    return true;
}

/* Device memory is sometimes freed under running work: the runtime must wait, or else the worker does. */
static void free_buffer(struct draft *draft, struct draft_buffer *buffer) {
    struct area area = area_of(draft, buffer);
    if (draft_chance(draft, 0.8))
        draft_check_all(draft, &area);
    if (buffer->kind != DEVICE_MEMORY || draft_avoids(draft, RULE_MFREE_DRAINS) || draft_chance(draft, 0.5))
        draft_order(draft, &area, IDLE);
    draft_line(draft, "%s addr=%s", kinds[buffer->kind].free, area.name.text);
    draft->budget += extent_bytes(draft, buffer->size);
    buffer->name = 0;
}

static bool free_one(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->buffers, true);
    if (slot < 0 || draft->buffers[slot].kept)
        return false;
    free_buffer(draft, &draft->buffers[slot]);
    return true;
}

void draft_free_buffers(struct draft *draft) {
    for (struct draft_buffer *buffer = draft->buffers; buffer < draft->buffers + DRAFT_BUFFERS; buffer++)
        if (buffer->name && !buffer->kept)
            free_buffer(draft, buffer);
}

static bool fill(struct draft *draft) {
    struct area area;
    if (!pick_area(draft, true, &area))
        return draft_allocate(draft);
    area = part_of(draft, area);
    draft_fill_all(draft, &area);
    return true;
}

static bool check(struct draft *draft) {
    struct area area;
    if (!pick_area(draft, false, &area))
        return false;
    area = draft_chance(draft, 0.5) ? part_of(draft, area) : area;
    draft_check_all(draft, &area);
    return true;
}

/* Keeps the GPU busy: many launches with no wait between them. */
static bool burst(struct draft *draft) {
    struct area area;
    if (draft->request->calls || !pick_area(draft, true, &area) || area.kind == PAGEABLE_MEMORY)
        return false;
    area = part_of(draft, area);
    if (area.size.bytes > 1 << 17)
        return false;
    struct phrase stream = take_for_kernel(draft, &area);
    draft_line(draft, "repeat %u", 2U << draft_below(draft, 6));
    draft->depth++;
    write_kernel(draft, &area, true, stream);
    write_kernel(draft, &area, false, stream);
    draft->depth--;
    draft_line(draft, "end");
    return true;
}

static bool set_bytes(struct draft *draft) {
    static const unsigned values[] = {0, 1, 0x5a, 0x80, 0xff};
    struct area area;
    if (!pick_area(draft, true, &area) || area.kind != DEVICE_MEMORY ||
        (area.user_count > 1 && draft_avoids(draft, RULE_MEMSET_SPAN)))
        return false;
    struct area part = part_of(draft, area);
    if (draft_avoids(draft, RULE_MEMSET_SHORT) && part.start.bytes % 8 &&
        !extent_fits((struct extent){0, 8}, part.size))
        return false;
    bool async = draft_chance(draft, 0.7);
    int stream = async ? pick_stream_for(draft, &area) : NULL_STREAM;
    draft_order(draft, &area, stream);
    set_user(&area, stream);
    draft_line(draft, "memset%s addr=%s size=%s value=%u%s", async ? "_async" : "",
               draft_address(part.name, part.start).text, extent_phrase(part.size).text, values[draft_below(draft, 5)],
               draft_stream_argument(draft, stream).text);
    if (draft_chance(draft, 0.6))
        draft_check_all(draft, &area);
    return true;
}

static bool share_memory(const struct area *a, const struct area *b) {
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
    if (!pick_area(draft, false, &source) || !pick_area(draft, true, &destination) ||
        share_memory(&source, &destination))
        return draft_chance(draft, 0.3) && draft_allocate(draft);
    struct extent size = draft_size_within(draft, source.size, destination.size);
    struct area from = part_of_size(draft, source, size);
    struct area to = part_of_size(draft, destination, size);
    bool async = draft_chance(draft, 0.75);
    bool to_host = to.kind != DEVICE_MEMORY;
    int stream = async ? pick_stream_for(draft, &from) : NULL_STREAM;
    int after = to_host && from.kind != DEVICE_MEMORY ? IDLE : stream;
    /* NVIDIA's driver can read a pinned source too early: see corpus/defects/cuda-pinned-source-read-early.prog. */
    from.needs_explicit_order = async && from.kind == PINNED_MEMORY;
    draft_order(draft, &from, after);
    draft_order(draft, &to, after);
    set_user(&from, !async && to_host ? IDLE : stream);
    set_user(&to, !async && to_host ? IDLE : stream);
    draft_line(draft, "copy%s dst=%s src=%s size=%s%s", async ? "_async" : "", draft_address(to.name, to.start).text,
               draft_address(from.name, from.start).text, extent_phrase(size).text,
               draft_stream_argument(draft, stream).text);
    if (draft_chance(draft, 0.7))
        draft_check_all(draft, &destination);
    return true;
}

const struct move memory_moves[] = {
    {draft_allocate, FAMILY_ALLOCATION, 6},
    {free_one, FAMILY_ALLOCATION, 5},
    {fill, FAMILY_KERNEL, 4},
    {check, FAMILY_KERNEL, 4},
    {burst, FAMILY_KERNEL, 2},
    {set_bytes, FAMILY_COPY, 3},
    {copy, FAMILY_COPY, 8},
    {0},
};
