/* Which work is ordered before which, as vector clocks with one timeline for each stream.
 *
 * The model is told of a call before it is made and again after it returns, and other threads run in between. So work
 * is ordered only after what had returned when it began, and gets its tick when it has itself returned. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_DEVICES = 64, MAX_TIMELINES = 512 };

/* Ticks at or past `width` count as zero, whatever they hold. */
struct clock {
    unsigned width;
    uint64_t ticks[MAX_TIMELINES];
};

struct timeline {
    unsigned index;
    int device;
    bool is_null, blocking, destroyed;
    unsigned owner;      /* of a per-thread stream: one more than the thread's number */
    bool drained;        /* an unmap has waited for it, and it has got nothing since */
    bool unsynced;       /* it got work or a wait after it, or its device, was last synchronised */
    struct clock done;   /* what has finished once all its work has */
    struct clock awaits; /* what its next work will wait for besides */
};

/* All zeros is a process with no streams. It owns its timelines. */
struct order {
    struct clock finished; /* what some host thread has seen finish */
    unsigned count;
    struct timeline *timelines[MAX_TIMELINES];
    struct timeline *null_streams[MAX_DEVICES];
};

uint64_t clock_tick(const struct clock *clock, unsigned timeline);
void clock_advance(struct clock *clock, unsigned timeline, uint64_t tick);
bool clock_covers(const struct clock *clock, const struct clock *other);
void clock_join(struct clock *clock, const struct clock *other);

/* Whether there is room for a stream, with some to spare for null streams and other threads' calls in flight. */
bool order_has_room(const struct order *order);
/* A destroyed stream whose timeline would be free after a wait, or null. */
const struct timeline *order_lingering(const struct order *order);
struct timeline *order_new_stream(struct order *order, int device, bool blocking);
struct timeline *order_null_stream(struct order *order, int device);
/* Null if the thread has none on that device yet. */
struct timeline *order_own_stream(const struct order *order, int device, unsigned thread);

/* Sets `before` to what the stream itself holds and awaits: all that a command which isn't work would follow. */
void order_begin_mark(const struct timeline *stream, struct clock *before);
/* For any command that the stream has taken. */
void order_note_command(struct timeline *stream);
/* Sets `before` to all that work put on this stream now would follow. */
void order_begin_work(const struct order *order, const struct timeline *stream, struct clock *before);
/* Gives that work its tick, which is returned and added to `before`. */
uint64_t order_finish_work(struct timeline *stream, struct clock *before);
/* Adds to `work` all that has been put on the stream so far; or sets it to all on the device. */
void order_begin_sync(struct timeline *stream, struct clock *work);
void order_begin_device_sync(struct order *order, int device, struct clock *work);
void order_free(struct order *order);
