/* What the processes of one program tell each other of the allocations that they share, so that each can check what
 * another wrote. The board is plain shared memory with no lock, since a process may die at any moment.
 *
 * Every write is counted before it is made. A process knows the bytes only while the count is the one that it last
 * saw. Once its own writes have finished it publishes the contents under that count, and any other may adopt them.
 * If two processes write without such a hand-over, nobody knows the bytes again. */
#pragma once

#include "lib/program/model/model.h"

#include <stdatomic.h>

enum { BOARD_NOTICES = 4096, NOTICE_CONTENTS = 16 };

struct notice {
    _Atomic uint64_t writes, published;
    size_t count;
    struct content contents[NOTICE_CONTENTS];
};

/* All zeros at first. */
struct board {
    _Atomic uint64_t taken;
    struct notice notices[BOARD_NOTICES];
};

/* Before the storage is sent. With no board, or a full one, its bytes go unchecked from here on. */
void board_share(struct model *model, struct storage *storage);
struct parcel board_parcel(const struct model *model, const struct object *descriptor);
/* A link to the storage that was sent, which the process may have already. */
struct storage *board_receive(struct model *model, struct parcel parcel);
/* Before a write is made. */
void board_note_write(struct model *model, struct storage *storage);
/* Notices others' writes, adopts and publishes. It must run after a call returns and before the model learns what has
 * finished, since a read that another process overtook counts for nothing. */
void board_refresh(struct model *model);
