#include "lib/program/model/order.h"

#include "lib/base/memory.h"
#include "lib/program/program.h"

uint64_t clock_tick(const struct clock *clock, unsigned timeline) {
    return timeline < clock->width ? clock->ticks[timeline] : 0;
}

void clock_advance(struct clock *clock, unsigned timeline, uint64_t tick) {
    while (clock->width <= timeline)
        clock->ticks[clock->width++] = 0;
    if (clock->ticks[timeline] < tick)
        clock->ticks[timeline] = tick;
}

bool clock_covers(const struct clock *clock, const struct clock *other) {
    for (unsigned i = 0; i < other->width; i++)
        if (clock_tick(clock, i) < other->ticks[i])
            return false;
    return true;
}

void clock_join(struct clock *clock, const struct clock *other) {
    for (unsigned i = 0; i < other->width; i++)
        clock_advance(clock, i, other->ticks[i]);
}

/* A new stream carries on the old one's ticks, which would wrongly order it after any work still running. */
static bool is_reusable(const struct order *order, const struct timeline *timeline) {
    return timeline->destroyed && !timeline->unsynced &&
           clock_tick(&order->finished, timeline->index) >= clock_tick(&timeline->done, timeline->index);
}

bool order_has_room(const struct order *order) {
    unsigned taken = order->count;
    for (unsigned i = 0; i < order->count; i++)
        taken -= is_reusable(order, order->timelines[i]);
    return taken + MAX_DEVICES + MAX_THREADS < MAX_TIMELINES;
}

const struct timeline *order_lingering(const struct order *order) {
    for (unsigned i = 0; i < order->count; i++)
        if (order->timelines[i]->destroyed && !is_reusable(order, order->timelines[i]))
            return order->timelines[i];
    return NULL;
}

struct timeline *order_new_stream(struct order *order, int device, bool blocking) {
    unsigned index = 0;
    while (index < order->count && !is_reusable(order, order->timelines[index]))
        index++;
    if (index == order->count)
        order->timelines[order->count++] = memory_new(1, sizeof(struct timeline));
    struct timeline *timeline = order->timelines[index];
    timeline->index = index;
    timeline->device = device;
    timeline->blocking = blocking;
    timeline->owner = 0;
    timeline->destroyed = timeline->unsynced = timeline->drained = false;
    timeline->awaits.width = timeline->done.width = 0;
    clock_advance(&timeline->done, index, clock_tick(&order->finished, index));
    return timeline;
}

struct timeline *order_null_stream(struct order *order, int device) {
    if (!order->null_streams[device]) {
        order->null_streams[device] = order_new_stream(order, device, true);
        order->null_streams[device]->is_null = true;
    }
    return order->null_streams[device];
}

struct timeline *order_own_stream(const struct order *order, int device, unsigned thread) {
    for (unsigned i = 0; i < order->count; i++)
        if (order->timelines[i]->owner == thread + 1 && order->timelines[i]->device == device)
            return order->timelines[i];
    return NULL;
}

void order_begin_mark(const struct timeline *stream, struct clock *before) {
    before->width = 0;
    clock_join(before, &stream->done);
    clock_join(before, &stream->awaits);
}

void order_note_command(struct timeline *stream) {
    stream->unsynced = true;
    stream->drained = false;
}

/* The null stream and the blocking streams of its device wait for each other. */
static bool waits_for(const struct timeline *stream, const struct timeline *other) {
    if (stream == other)
        return true;
    return stream->device == other->device && stream->blocking && other->blocking && !other->destroyed &&
           (stream->is_null || other->is_null);
}

void order_begin_work(const struct order *order, const struct timeline *stream, struct clock *before) {
    before->width = 0;
    clock_join(before, &order->finished);
    clock_join(before, &stream->awaits);
    for (unsigned i = 0; i < order->count; i++)
        if (waits_for(stream, order->timelines[i]))
            clock_join(before, &order->timelines[i]->done);
}

uint64_t order_finish_work(struct timeline *stream, struct clock *before) {
    uint64_t tick = clock_tick(&stream->done, stream->index) + 1;
    clock_advance(before, stream->index, tick);
    clock_join(&stream->done, before);
    order_note_command(stream);
    return tick;
}

void order_begin_sync(struct timeline *stream, struct clock *work) {
    clock_join(work, &stream->done);
    stream->unsynced = false;
}

void order_begin_device_sync(struct order *order, int device, struct clock *work) {
    work->width = 0;
    for (unsigned i = 0; i < order->count; i++)
        if (order->timelines[i]->device == device)
            order_begin_sync(order->timelines[i], work);
}

void order_free(struct order *order) {
    for (unsigned i = 0; i < order->count; i++)
        free(order->timelines[i]);
}
