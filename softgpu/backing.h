/* The host memory that holds the bytes behind GPU addresses. Fresh device memory reads as zeros. */
#pragma once

#include "softgpu/hsa.h"

#include <stdatomic.h>

enum backing_kind {
    BACKING_PRIVATE,  /* ours, found at the first touch; a forked child gets a copy */
    BACKING_SHARED,   /* a file that other processes can import */
    BACKING_BORROWED, /* someone else's to free */
};

struct backing {
    enum backing_kind kind;
    unsigned char *bytes; /* read it through backing_bytes */
    uint64_t size;
    int file;          /* BACKING_SHARED only; owned */
    atomic_uint users; /* engines that are touching the bytes, from inside the gate */
};

/* Needs LOCK_MEMORY. */
unsigned char *backing_bytes(struct backing *backing);
/* A new descriptor for the caller to close, or -1. Needs LOCK_MEMORY and a closed gate, since the bytes may move. */
int backing_export(struct backing *backing);
/* The descriptor stays the caller's. */
hsa_status_t backing_import(struct backing *backing, int descriptor);
/* Waits until no engine uses the bytes, and frees them. Call it with no lock held, once no mapping leads here. */
void backing_close(struct backing *backing);
