/* HSA signals: a number that threads can wait on and watch. */
#pragma once

#include "softgpu/hsa.h"
#include "softgpu/threads.h"

struct signal_condition {
    hsa_signal_condition_t relation;
    int64_t value;
    int64_t ignored_bits;
};

/* Fires once, as soon as its condition holds: on the thread that changed the signal, under LOCK_SIGNALS. */
struct signal_watch {
    struct signal_condition condition;
    void (*fire)(void *context, int64_t value);
    void *context;
    struct signal_watch *next;
};

/* A handle is the address of one. They are recycled and never freed, because a waiter may destroy a signal on seeing
 * its value, while the thread that changed it is still waking others. */
struct signal {
    amd_signal_t visible;
    struct threads_event changed;
    struct signal_watch *_Atomic watches; /* written under LOCK_SIGNALS */
    void (*ring)(void *queue);            /* a doorbell calls this after a store, and wakes no one by itself */
    void *queue;
    unsigned holds; /* under LOCK_SIGNALS */
    struct signal *next_spare;
};

static inline struct signal *signal_of(hsa_signal_t handle) {
    return (struct signal *)handle.handle;
}

bool signal_satisfies(int64_t value, struct signal_condition condition);
/* Keeps the signal from being recycled, even if it is destroyed, until signal_let_go. */
void signal_hold(struct signal *signal);
void signal_let_go(struct signal *signal);
/* The watch stays the caller's, and must live until it fires, which may be within this call. */
void signal_add_watch(struct signal *signal, struct signal_watch *watch);
/* Records the times of some work, and counts the signal down. A null handle is allowed. */
void signal_complete(hsa_signal_t handle, uint64_t start_time);
