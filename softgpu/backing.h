/* The host memory that holds a buffer's bytes. Fresh device memory reads as zeros. All of it needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum backing_kind {
    BACKING_PRIVATE,  /* softgpu owns it, and allocates it at the first access */
    BACKING_FILE,     /* a memfd, which the CPU can map and other processes can import */
    BACKING_BORROWED, /* whoever lent it frees it */
};

struct backing {
    enum backing_kind kind;
    unsigned char *bytes; /* read it through backing_bytes */
    uint64_t size;
    int file; /* BACKING_FILE only; the backing closes it. A page for importers follows the bytes. */
};

unsigned char *backing_bytes(struct backing *backing);
/* Makes it a BACKING_FILE, unless it is one. The bytes move. False, with errno set, if the process has no room. */
bool backing_move_to_file(struct backing *backing);
/* False unless the descriptor is the file of a BACKING_FILE. The caller still owns the descriptor. */
bool backing_open(struct backing *backing, int descriptor);
/* The page after the bytes of a BACKING_FILE. */
void *backing_trailer(const struct backing *backing);
void backing_close(struct backing *backing);
