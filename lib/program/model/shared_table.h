/* What the processes of one program tell each other of the allocations that they share, so that each can check what
 * another wrote. The table is plain shared memory with no lock, since a process may die at any moment.
 *
 * Every write is counted before it is made. A process knows the bytes only while the count is the one that it last
 * saw. Once its own writes have finished it publishes the contents under that count, and any other may adopt them.
 * If two processes write without such a hand-over, nobody knows the bytes again. */
#pragma once

#include "lib/program/model/model.h"

#include <stdatomic.h>

enum { SHARED_TABLE_ENTRIES = 4096, SHARED_ENTRY_CONTENTS = 16 };

struct shared_entry {
    _Atomic uint64_t writes, published;
    _Atomic bool is_freed, is_orphaned; /* by the process that exported it through IPC */
    _Atomic uint32_t gate;    /* 0, or the entry of an event, from 1: the contents hold only once that has happened */
    _Atomic uint32_t records; /* of an event, by its exporter */
    size_t count;
    struct content contents[SHARED_ENTRY_CONTENTS];
};

/* All zeros at first. */
struct shared_table {
    _Atomic uint64_t taken;
    struct shared_entry entries[SHARED_TABLE_ENTRIES];
};

/* Before the storage is sent. With no table, or a full one, its bytes go unchecked from here on. */
void shared_table_share(struct model *model, struct storage *storage);
struct fd_info shared_table_describe(const struct model *model, const struct object *descriptor);
/* A link to the storage that was sent, which the process may have already. */
struct storage *shared_table_receive(struct model *model, struct fd_info fd_info);
/* Before a write is made. */
void shared_table_note_write(struct model *model, struct storage *storage);
/* Before memory that was exported through IPC is freed. */
void shared_table_note_freed(struct model *model, struct storage *storage);
/* Whether the exporter has freed what a descriptor or an import stands for, or may be dead. Null is fine. */
bool shared_table_has_lost(const struct object *object);
/* How often the event has been recorded, by this process and by one that exported it to this. */
unsigned shared_table_count_records(const struct object *event);
/* After the record of an exported event: publishes the unfinished writes that it follows, behind its gate. */
void shared_table_publish_behind(struct model *model, const struct object *event);
/* Call these around a wait for an imported event. `stream` is the one that waits, or null for the host. */
void shared_table_approach(struct model *model, const struct object *event);
void shared_table_pass(struct model *model, struct timeline *stream);
/* Notices others' writes, adopts and publishes. It must run after a call returns and before the model learns what has
 * finished, since a read that another process overtook counts for nothing. */
void shared_table_refresh(struct model *model);
