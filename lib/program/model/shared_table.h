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
/* Notices others' writes, adopts and publishes. It must run after a call returns and before the model learns what has
 * finished, since a read that another process overtook counts for nothing. */
void shared_table_refresh(struct model *model);
