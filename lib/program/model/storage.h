/* The bytes of one allocation: which write each range should hold, and which work may still be touching it.
 * Aliases and imports share a storage. */
#pragma once

#include "lib/base/memory.h"
#include "lib/program/model/order.h"
#include "lib/program/operation.h"

/* Bytes start to end hold pattern `tag` from position `origin`. */
struct content {
    uint64_t start, end, tag, origin;
    uint64_t epoch; /* the model forgets all contents at once by moving to a new epoch */
    enum operation_id writer;
    /* The call to blame if they are wrong, and its rule: the writer, or a later call that wrote rows around them. */
    enum operation_id suspect;
    enum rule_id rule;
};

struct touch {
    uint64_t start, end;
    bool write;
    const void *caller; /* set until the call returns; then the timeline and tick say when it finishes */
    unsigned timeline;
    uint64_t tick;
};

struct storage {
    unsigned links;
    uint64_t size;
    /* For one that other processes have too: see shared_table.h. */
    struct shared_entry *shared_entry;
    uint64_t writes_seen;
    bool blind; /* another process may be writing it, so nothing is known of its bytes */
    bool unpublished;
    uint64_t approached, passed; /* the count of writes behind a gate that a wait has begun for, and has covered */
    bool is_exported;            /* by this process, through IPC */
    unsigned records;            /* of an event that this process has exported */
    /* The last write, if a stream wrote it as a value that another may wait for. */
    struct signal {
        uint64_t start, size, value; /* the size is 0 if there is none */
        bool is_fresh;               /* the bytes are known to have held another value until then */
        unsigned timeline;
        uint64_t tick;
    } signal;
    bool is_awaited;                /* a stream may be waiting for that value, and would miss it if the bytes changed */
    ARRAY(struct content) contents; /* in order, and apart */
    ARRAY(struct touch) touches;
};

/* It starts with one link, and goes with the last. */
struct storage *storage_new(uint64_t size);
struct storage *storage_link(struct storage *storage);
void storage_unlink(struct storage *storage);

void storage_forget(struct storage *storage, uint64_t start, uint64_t end);
void storage_write(struct storage *storage, struct content content);

bool touch_is_before(const struct touch *touch, const struct clock *clock);
/* Whether it overlaps the range and may run at the same time as work that follows `before`. */
bool touch_races(const struct touch *touch, uint64_t start, uint64_t end, const struct clock *before);
/* Whether a write, or else a read, may still be running. */
bool storage_is_busy(const struct storage *storage, bool write, const struct clock *finished);
/* Records a touch, and drops those that have finished or that it stands in for. A long list is merged. */
void storage_touch(struct storage *storage, struct touch touch, const struct clock *before,
                   const struct clock *finished);
/* Gives the caller's touches their place in the order. Tick 0 means that they have finished. */
void storage_settle(struct storage *storage, const void *caller, unsigned timeline, uint64_t tick);
