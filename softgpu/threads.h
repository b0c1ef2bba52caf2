/* The driver's lock, sleeping and threads. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* One lock guards the buffers, page tables, queues and events. It is never held while AMD's code runs. */
void threads_lock(void);
void threads_unlock(void);
/* With the lock held: lets each thread that waits for it go first. */
void threads_give_way(void);
/* A forked child has only the thread that forked. */
void threads_after_fork(void);

/* Something to sleep on. Read `epoch`, test the condition, then sleep: a wake-up in between is not lost. */
struct threads_event {
    _Atomic uint32_t epoch, sleepers;
};

/* May return early. */
void threads_sleep(struct threads_event *event, uint32_t epoch, uint64_t nanoseconds);
void threads_wake(struct threads_event *event);

/* The thread takes none of the signals that are sent to the process. */
void threads_start(const char *name, void *(*run)(void *));
/* Stops the calling thread for good. */
_Noreturn void threads_hang(void);
