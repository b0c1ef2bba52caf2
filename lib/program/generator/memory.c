/* Moves that allocate and free ordinary memory, and memory from a pool. */
#include "lib/base/memory.h"
#include "lib/program/generator/draft.h"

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
    return (struct area){
        name, buffer->kind, {0, 0}, buffer->size, {&buffer->user}, 1, .needs_explicit_order = buffer->pool_stream != 0};
}

bool draft_pick_area(struct draft *draft, bool writable, struct area *area) {
    if (draft_chance(draft, 0.4) && draft_pick_mapped_area(draft, writable, area))
        return true;
    int slot = DRAFT_PICK(draft, draft->buffers, true);
    if (slot < 0)
        return draft_pick_mapped_area(draft, writable, area);
    *area = area_of(draft, &draft->buffers[slot]);
    return true;
}

static struct draft_buffer *new_buffer(struct draft *draft, enum memory_kind kind) {
    int slot = DRAFT_PICK(draft, draft->buffers, false);
    struct extent size = draft_allocation_size(draft);
    if (slot < 0 || !draft_spend(draft, extent_bytes(draft, size)))
        return NULL;
    draft->buffers[slot] = (struct draft_buffer){++draft->names, false, kind, size, IDLE};
    return &draft->buffers[slot];
}

bool draft_allocate(struct draft *draft) {
    static const enum memory_kind mix[] = {DEVICE_MEMORY, DEVICE_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY};
    struct draft_buffer *buffer = new_buffer(draft, mix[draft_below(draft, 4)]);
    if (!buffer)
        return false;
    struct area area = area_of(draft, buffer);
    draft_line(draft, "%s = %s size=%s", area.name.text, kinds[buffer->kind].allocate, extent_phrase(area.size).text);
    if (draft_chance(draft, 0.9))
        draft_fill_all(draft, &area);
    return true;
}

static bool allocate_from_pool(struct draft *draft) {
    struct draft_buffer *buffer = new_buffer(draft, DEVICE_MEMORY);
    if (!buffer)
        return false;
    buffer->user = draft_pick_stream(draft);
    buffer->pool_stream = draft->streams[buffer->user].name;
    struct area area = area_of(draft, buffer);
    draft_line(draft, "%s = malloc_async size=%s%s", area.name.text, extent_phrase(area.size).text,
               draft_stream_argument(draft, buffer->user).text);
    draft_fill_all(draft, &area);
    return true;
}

/* IDLE for the call that takes no stream. */
static int pick_freeing_stream(struct draft *draft, const struct draft_buffer *buffer) {
    bool has_pools = draft->request->features & FEATURE_POOLS && !draft_avoids(draft, RULE_POOL_OK);
    if (!buffer->pool_stream)
        return buffer->kind == DEVICE_MEMORY && has_pools && draft_chance(draft, 0.03) &&
                       !draft_avoids(draft, RULE_POOL_FREE_ORDINARY)
                   ? draft_pick_stream(draft)
                   : IDLE;
    if (draft_chance(draft, 0.1) && !draft_avoids(draft, RULE_POOL_FREE_SYNC))
        return IDLE;
    bool elsewhere = draft_chance(draft, 0.5) && !draft_avoids(draft, RULE_POOL_OTHER_STREAM);
    for (int stream = 0; stream < DRAFT_STREAMS && !elsewhere; stream++)
        if (draft->streams[stream].name == buffer->pool_stream)
            return stream;
    return draft_pick_stream(draft);
}

/* Device memory is sometimes freed under running work: the runtime must wait, or else the worker does. */
static void free_buffer(struct draft *draft, struct draft_buffer *buffer) {
    struct area area = area_of(draft, buffer);
    if (draft_chance(draft, 0.8))
        draft_check_all(draft, &area);
    int stream = pick_freeing_stream(draft, buffer);
    area.needs_explicit_order = true;
    if (stream != IDLE && buffer->pool_stream && buffer->pool_stream != draft->streams[stream].name &&
        draft_avoids(draft, RULE_POOL_OTHER_STREAM))
        draft_order(draft, &area, IDLE);
    if (stream != IDLE || buffer->pool_stream || buffer->kind != DEVICE_MEMORY ||
        draft_avoids(draft, RULE_MFREE_DRAINS) || draft_chance(draft, 0.5))
        draft_order(draft, &area, stream);
    draft_line(draft, "%s addr=%s%s", stream == IDLE ? kinds[buffer->kind].free : "free_async", area.name.text,
               draft_stream_argument(draft, stream).text);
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

static bool free_to_pool(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->buffers, true);
    if (slot < 0 || draft->buffers[slot].kept || !draft->buffers[slot].pool_stream)
        return false;
    free_buffer(draft, &draft->buffers[slot]);
    return true;
}

static bool tend_pool(struct draft *draft) {
    static const char *const amounts[] = {"0", "0", "1", "64KiB", "2MiB", "-1"};
    static const char *const attributes[] = {"threshold", "reserved", "used"};
    struct phrase device = draft_device_argument(draft);
    if (draft_chance(draft, 0.3)) {
        draft_line(draft, "pool_get attribute=%s%s", attributes[draft_below(draft, COUNT_OF(attributes))], device.text);
        return true;
    }
    const char *amount = amounts[draft_below(draft, COUNT_OF(amounts))];
    draft_line(draft, "pool_%s size=%s%s", draft_chance(draft, 0.5) ? "trim" : "threshold", amount, device.text);
    return true;
}

const struct move memory_moves[] = {
    {draft_allocate, THEME_ALLOCATION, 6},
    {free_one, THEME_ALLOCATION, 5},
    {allocate_from_pool, THEME_POOL, 6, RULE_POOL_OK, FEATURE_POOLS},
    {free_to_pool, THEME_POOL, 10, RULE_NONE, FEATURE_POOLS},
    {tend_pool, THEME_POOL, 2, RULE_POOL_OK, FEATURE_POOLS},
    {0},
};
