#include "softgpu/threads.h"

#include "base/clock.h"
#include "softgpu/report.h"

#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t locks[LOCK_COUNT] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                            PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void threads_lock(enum threads_lock lock) {
    pthread_mutex_lock(&locks[lock]);
}

void threads_unlock(enum threads_lock lock) {
    pthread_mutex_unlock(&locks[lock]);
}

void threads_enter_gate(void) {
    pthread_rwlock_rdlock(&gate);
}

void threads_close_gate(void) {
    pthread_rwlock_wrlock(&gate);
}

void threads_leave_gate(void) {
    pthread_rwlock_unlock(&gate);
}

void threads_before_fork(void) {
    threads_close_gate();
    for (enum threads_lock lock = 0; lock < LOCK_COUNT; lock++)
        threads_lock(lock);
}

static void unlock_all(void) {
    for (enum threads_lock lock = 0; lock < LOCK_COUNT; lock++)
        threads_unlock(lock);
}

void threads_after_fork_in_parent(void) {
    unlock_all();
    threads_leave_gate();
}

void threads_after_fork_in_child(void) {
    unlock_all();
    /* The gate knows its holder by thread id, which has changed. */
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void threads_sleep(struct threads_event *event, uint32_t epoch, uint64_t nanoseconds) {
    struct timespec limit = clock_timespec(nanoseconds);
    event->sleepers++;
    syscall(SYS_futex, &event->epoch, FUTEX_WAIT_PRIVATE, epoch, nanoseconds == THREADS_FOREVER ? NULL : &limit);
    event->sleepers--;
}

void threads_wake(struct threads_event *event) {
    event->epoch++;
    if (event->sleepers)
        syscall(SYS_futex, &event->epoch, FUTEX_WAKE_PRIVATE, INT_MAX);
}

pthread_t threads_start(const char *name, void *(*run)(void *), void *context) {
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, context);
    if (failure)
        report_error("cannot start the thread %s: %s", name, strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}
