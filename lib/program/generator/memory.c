/* Moves that allocate and free ordinary memory, and memory from a pool. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

static const struct {
    char letter;
    const char *allocate, *free;
    enum object_kind object;
} kinds[] = {
    [DEVICE_MEMORY] = {'d', "malloc", "free", OBJECT_DEVICE_MEMORY},
    [PINNED_MEMORY] = {'b', "host_alloc", "host_free", OBJECT_PINNED_MEMORY},
    [PAGEABLE_MEMORY] = {'m', "pageable_alloc", "pageable_free", OBJECT_PAGEABLE_MEMORY},
};

static struct area area_of(const struct generator *generator, struct generator_buffer *buffer) {
    struct snippet name = generator_name(generator, kinds[buffer->kind].letter, buffer->name);
    return (struct area){name,
                         buffer->kind,
                         {0, 0},
                         buffer->size,
                         {&buffer->user},
                         1,
                         .needs_explicit_order = buffer->pool_stream != 0,
                         .object = buffer->pool_stream ? OBJECT_POOL_MEMORY : kinds[buffer->kind].object};
}

bool generator_pick_area(struct generator *generator, bool writable, struct area *area) {
    if (generator_chance(generator, 0.4) && generator_pick_mapped_area(generator, writable, area))
        return true;
    int slot = GENERATOR_PICK(generator, generator->buffers, true);
    if (slot < 0)
        return generator_pick_mapped_area(generator, writable, area);
    *area = area_of(generator, &generator->buffers[slot]);
    return true;
}

static struct generator_buffer *new_buffer(struct generator *generator, enum memory_kind kind) {
    int slot = GENERATOR_PICK(generator, generator->buffers, false);
    struct extent size = generator_allocation_size(generator);
    if (slot < 0 || !generator_spend(generator, extent_bytes(generator, size)))
        return NULL;
    generator->buffers[slot] = (struct generator_buffer){++generator->names, false, kind, size, IDLE};
    return &generator->buffers[slot];
}

bool generator_allocate(struct generator *generator) {
    static const enum memory_kind mix[] = {DEVICE_MEMORY, DEVICE_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY};
    struct generator_buffer *buffer = new_buffer(generator, mix[generator_below(generator, 4)]);
    if (!buffer)
        return false;
    struct area area = area_of(generator, buffer);
    generator_line(generator, "%s = %s size=%s", area.name.text, kinds[buffer->kind].allocate,
                   extent_snippet(area.size).text);
    if (generator_chance(generator, 0.9))
        generator_fill_all(generator, &area);
    return true;
}

static bool allocate_from_pool(struct generator *generator) {
    struct generator_buffer *buffer = new_buffer(generator, DEVICE_MEMORY);
    if (!buffer)
        return false;
    buffer->user = generator_pick_stream(generator);
    buffer->pool_stream = generator->streams[buffer->user].name;
    struct area area = area_of(generator, buffer);
    generator_line(generator, "%s = malloc_async size=%s%s", area.name.text, extent_snippet(area.size).text,
                   generator_stream_argument(generator, buffer->user).text);
    generator_fill_all(generator, &area);
    return true;
}

/* IDLE for the call that takes no stream. */
static int pick_freeing_stream(struct generator *generator, const struct generator_buffer *buffer) {
    bool has_pools = generator->request->features & FEATURE_POOLS && !generator_avoids(generator, RULE_POOL_OK);
    if (!buffer->pool_stream)
        return buffer->kind == DEVICE_MEMORY && has_pools && generator_chance(generator, 0.03) &&
                       !generator_avoids(generator, RULE_POOL_FREE_ORDINARY)
                   ? generator_pick_stream(generator)
                   : IDLE;
    if (generator_chance(generator, 0.1) && !generator_avoids(generator, RULE_POOL_FREE_SYNC))
        return IDLE;
    bool elsewhere = generator_chance(generator, 0.5) && !generator_avoids(generator, RULE_POOL_OTHER_STREAM);
    for (int stream = 0; stream < GENERATOR_STREAMS && !elsewhere; stream++)
        if (generator->streams[stream].name == buffer->pool_stream)
            return stream;
    return generator_pick_stream(generator);
}

/* Device memory is sometimes freed under running work: the runtime must wait, or else the worker does. */
static void free_buffer(struct generator *generator, struct generator_buffer *buffer) {
    struct area area = area_of(generator, buffer);
    if (generator_chance(generator, 0.8))
        generator_check_all(generator, &area);
    int stream = pick_freeing_stream(generator, buffer);
    area.needs_explicit_order = true;
    if (stream != IDLE && buffer->pool_stream && buffer->pool_stream != generator->streams[stream].name &&
        generator_avoids(generator, RULE_POOL_OTHER_STREAM))
        generator_order(generator, &area, IDLE);
    if (stream != IDLE || buffer->pool_stream || buffer->kind != DEVICE_MEMORY ||
        generator_avoids(generator, RULE_MFREE_DRAINS) || generator_chance(generator, 0.5))
        generator_order(generator, &area, stream);
    generator_line(generator, "%s addr=%s%s", stream == IDLE ? kinds[buffer->kind].free : "free_async", area.name.text,
                   generator_stream_argument(generator, stream).text);
    generator->budget += extent_bytes(generator, buffer->size);
    buffer->name = 0;
}

static bool free_one(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->buffers, true);
    if (slot < 0 || generator->buffers[slot].kept)
        return false;
    free_buffer(generator, &generator->buffers[slot]);
    return true;
}

void generator_free_buffers(struct generator *generator) {
    for (struct generator_buffer *buffer = generator->buffers; buffer < generator->buffers + GENERATOR_BUFFERS;
         buffer++)
        if (buffer->name && !buffer->kept)
            free_buffer(generator, buffer);
}

static bool free_to_pool(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->buffers, true);
    if (slot < 0 || generator->buffers[slot].kept || !generator->buffers[slot].pool_stream)
        return false;
    free_buffer(generator, &generator->buffers[slot]);
    return true;
}

static bool tend_pool(struct generator *generator) {
    static const char *const amounts[] = {"0", "0", "1", "64KiB", "2MiB", "-1"};
    static const char *const attributes[] = {"threshold", "reserved", "used"};
    struct snippet device = generator_device_argument(generator);
    if (generator_chance(generator, 0.3)) {
        generator_line(generator, "pool_get attribute=%s%s",
                       attributes[generator_below(generator, COUNT_OF(attributes))], device.text);
        return true;
    }
    const char *amount = amounts[generator_below(generator, COUNT_OF(amounts))];
    generator_line(generator, "pool_%s size=%s%s", generator_chance(generator, 0.5) ? "trim" : "threshold", amount,
                   device.text);
    return true;
}

const struct move memory_moves[] = {
    {generator_allocate, CATEGORY_ALLOCATION, 6},
    {free_one, CATEGORY_ALLOCATION, 5},
    {allocate_from_pool, CATEGORY_POOL, 6, RULE_POOL_OK, FEATURE_POOLS},
    {free_to_pool, CATEGORY_POOL, 10, RULE_NONE, FEATURE_POOLS},
    {tend_pool, CATEGORY_POOL, 2, RULE_POOL_OK, FEATURE_POOLS},
    {0},
};
