#include "lib/program/model/storage.h"

#include <sys/param.h>

struct storage *storage_new(uint64_t size) {
    struct storage *storage = memory_new(1, sizeof *storage);
    storage->size = size;
    return storage_link(storage);
}

struct storage *storage_link(struct storage *storage) {
    storage->links++;
    return storage;
}

void storage_unlink(struct storage *storage) {
    if (!storage || --storage->links)
        return;
    ARRAY_FREE(storage->contents);
    ARRAY_FREE(storage->touches);
    free(storage);
}

/* Splits any content that lies across `position`, and returns the index of the first at or after it. */
static size_t split_at(struct storage *storage, uint64_t position) {
    size_t index = 0;
    while (index < storage->contents.count && storage->contents.items[index].end <= position)
        index++;
    if (index == storage->contents.count || storage->contents.items[index].start >= position)
        return index;
    struct content rest = storage->contents.items[index];
    rest.origin += position - rest.start;
    rest.start = storage->contents.items[index].end = position;
    *ARRAY_INSERT(storage->contents, index + 1) = rest;
    return index + 1;
}

static size_t clear(struct storage *storage, uint64_t start, uint64_t end) {
    size_t first = split_at(storage, start);
    size_t last = split_at(storage, end);
    ARRAY_REMOVE(storage->contents, first, last - first);
    return first;
}

void storage_forget(struct storage *storage, uint64_t start, uint64_t end) {
    clear(storage, start, end);
}

/* A loop that shifts bytes back and forth would otherwise splinter the list without end. */
enum { MAX_CONTENTS = 256 };

void storage_write(struct storage *storage, struct content content) {
    size_t index = clear(storage, content.start, content.end);
    if (storage->contents.count < MAX_CONTENTS)
        *ARRAY_INSERT(storage->contents, index) = content;
}

bool touch_is_before(const struct touch *touch, const struct clock *clock) {
    return !touch->caller && touch->tick <= clock_tick(clock, touch->timeline);
}

bool touch_races(const struct touch *touch, uint64_t start, uint64_t end, const struct clock *before) {
    return touch->start < end && start < touch->end && !touch_is_before(touch, before);
}

bool storage_is_busy(const struct storage *storage, bool write, const struct clock *finished) {
    ARRAY_EACH (touch, storage->touches)
        if (touch->write == write && !touch_is_before(touch, finished))
            return true;
    return false;
}

/* Every call goes through the list, so work that is never waited for must not lengthen it without end. */
enum { MAX_TOUCHES = 1024 };

/* Leaves one read and one write for each timeline and for each call in flight. It covers all their bytes, and ends with
 * the last of them. So the model may see a race where there is none, and check less, but it misses none. */
static void merge_touches(struct storage *storage) {
    struct touch *end = storage->touches.items;
    ARRAY_EACH (touch, storage->touches) {
        struct touch *like = storage->touches.items;
        while (like < end &&
               (like->write != touch->write || like->caller != touch->caller || like->timeline != touch->timeline))
            like++;
        if (like == end)
            *end++ = *touch;
        like->start = MIN(like->start, touch->start);
        like->end = MAX(like->end, touch->end);
        like->tick = MAX(like->tick, touch->tick);
    }
    storage->touches.count = (size_t)(end - storage->touches.items);
}

void storage_touch(struct storage *storage, struct touch touch, const struct clock *before,
                   const struct clock *finished) {
    size_t kept = 0;
    ARRAY_EACH (old, storage->touches) {
        bool covered = old->write == touch.write && touch.start <= old->start && old->end <= touch.end;
        if (!touch_is_before(old, finished) &&
            !(covered && (old->caller == touch.caller || touch_is_before(old, before))))
            storage->touches.items[kept++] = *old;
    }
    storage->touches.count = kept;
    if (kept >= MAX_TOUCHES)
        merge_touches(storage);
    *ARRAY_PUSH(storage->touches) = touch;
}

void storage_settle(struct storage *storage, const void *caller, unsigned timeline, uint64_t tick) {
    ARRAY_EACH (touch, storage->touches)
        if (touch->caller == caller)
            *touch = (struct touch){touch->start, touch->end, touch->write, NULL, timeline, tick};
}
