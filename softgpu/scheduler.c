#include "softgpu/scheduler.h"

#include "lib/base/clock.h"
#include "softgpu/inject.h"
#include "softgpu/queues.h"
#include "softgpu/threads.h"

#include <sys/param.h>
#include <sys/prctl.h>

#define SHORTEST_SLEEP (400 * MICROSECOND)
#define LONGEST_SLEEP (10 * MILLISECOND)
#define LONGEST_WAITERS_SLEEP MILLISECOND

static struct threads_event work_expected, work_done;
static _Atomic uint64_t last_activity, poller_wakes_at, held_until;

static bool run_round(bool leaves_out_hip, uint64_t *due) {
    *due = UINT64_MAX;
    threads_lock();
    bool has_moved = queues_run_round(leaves_out_hip, due);
    threads_give_way();
    threads_unlock();
    if (has_moved)
        threads_wake(&work_done);
    return has_moved;
}

/* A thread sleeps for a quarter of the time that it has been idle, so polling adds only that share of delay. */
static uint64_t next_look(uint64_t now, uint64_t idle_since, uint64_t shortest, uint64_t longest, uint64_t due) {
    uint64_t length = MIN(shortest + (now - MIN(now, idle_since)) / 4, longest);
    return MAX(now, MIN(now + length, due));
}

static void *poll_queues(void *unused) {
    prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND);
    for (;;) {
        uint32_t epoch = work_expected.epoch;
        uint64_t due;
        bool has_moved = false;
        while (run_round(held_until > clock_now(), &due))
            has_moved = true;
        threads_lock();
        inject_notice_resets();
        threads_unlock();
        uint64_t now = clock_now();
        if (has_moved)
            last_activity = now;
        uint64_t until = next_look(now, last_activity, SHORTEST_SLEEP, LONGEST_SLEEP, due);
        poller_wakes_at = until;
        threads_sleep(&work_expected, epoch, until - now);
    }
    return unused;
}

void scheduler_start(void) {
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_started))
        threads_start("softgpu", poll_queues);
}

void scheduler_expect_work(void) {
    uint64_t now = clock_now();
    last_activity = now;
    if (poller_wakes_at > now + 2 * SHORTEST_SLEEP) {
        poller_wakes_at = 0;
        threads_wake(&work_expected);
    }
}

void scheduler_wait(bool (*is_over)(const void *context), const void *context, uint64_t patience) {
    uint64_t start = 0;
    held_until = patience ? held_until : 0; /* the caller goes on to sleep in the driver */
    for (uint32_t epoch = work_done.epoch; !is_over(context); epoch = work_done.epoch) {
        uint64_t due;
        if (run_round(false, &due))
            continue;
        uint64_t now = clock_now();
        start = start ? start : now;
        if (now - start >= patience)
            break;
        uint64_t until = next_look(now, start, MICROSECOND, LONGEST_WAITERS_SLEEP, due);
        threads_sleep(&work_done, epoch, MIN(until - now, patience - (now - start)));
    }
    scheduler_expect_work();
}

void scheduler_hold_work(uint64_t time) {
    held_until = clock_now() + time;
}

void scheduler_run_work(void) {
    for (uint64_t due; run_round(false, &due);)
        ;
}
