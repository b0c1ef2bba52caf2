/* Who runs the queues' packets, and when. A doorbell is a plain store to memory, so one thread polls for it, with
 * sleeps that grow while nothing happens. A thread that would only wait for the GPU does the GPU's work instead. Call
 * these without the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts the polling thread, unless it runs. */
void scheduler_start(void);
/* Work may come soon, so the polling thread's sleeps become short again. */
void scheduler_expect_work(void);
/* Runs packets until `is_over`. While none can go ahead it sleeps, but only for `patience` nanoseconds from the start.
 */
void scheduler_wait(bool (*is_over)(const void *context), const void *context, uint64_t patience);
/* The polling thread runs nothing of HIP's for so many nanoseconds from now. ROCr spins for its own packets. */
void scheduler_hold_work(uint64_t time);
/* Runs the packets that can go ahead. */
void scheduler_run_work(void);
