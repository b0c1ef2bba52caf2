/* Locks, sleeping and threads. Every lock that spans the process is here, so that fork can take them all. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

/* In the order in which they may be nested. None is held while HIP's code runs or while bytes move. */
enum threads_lock { LOCK_QUEUES, LOCK_MEMORY, LOCK_ADDRESSES, LOCK_SIGNALS, LOCK_COUNT };

void threads_lock(enum threads_lock lock);
void threads_unlock(enum threads_lock lock);

/* Engines pass through the gate, any number at once, for each short step in which they touch memory. Closing it waits
 * for the steps under way and holds back new ones. It comes before every lock. */
void threads_enter_gate(void);
void threads_close_gate(void);
void threads_leave_gate(void);

/* For pthread_atfork. */
void threads_before_fork(void);
void threads_after_fork_in_parent(void);
void threads_after_fork_in_child(void);

/* Something to sleep on. Read `epoch`, test the condition, then sleep: a wake-up in between is not lost. */
struct threads_event {
    _Atomic uint32_t epoch, sleepers;
};

#define THREADS_FOREVER UINT64_MAX

/* May return early. */
void threads_sleep(struct threads_event *event, uint32_t epoch, uint64_t nanoseconds);
void threads_wake(struct threads_event *event);

pthread_t threads_start(const char *name, void *(*run)(void *), void *context);
