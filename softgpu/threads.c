#include "softgpu/threads.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "softgpu/report.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t waits_begun, waits_ended;

void threads_lock(void) {
    if (pthread_mutex_trylock(&lock) == 0)
        return;
    waits_begun++;
    pthread_mutex_lock(&lock);
    waits_ended++;
}

void threads_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* A mutex isn't fair: the thread that has just let go of it would get it again. */
void threads_give_way(void) {
    uint64_t goal = waits_begun;
    if (waits_ended >= goal)
        return;
    threads_unlock();
    while (waits_ended < goal)
        clock_sleep(MICROSECOND);
    threads_lock();
}

void threads_after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    waits_begun = waits_ended = 0;
}

void threads_sleep(struct threads_event *event, uint32_t epoch, uint64_t nanoseconds) {
    struct timespec limit = clock_timespec(nanoseconds);
    event->sleepers++;
    syscall(SYS_futex, &event->epoch, FUTEX_WAIT_PRIVATE, epoch, &limit);
    event->sleepers--;
}

void threads_wake(struct threads_event *event) {
    event->epoch++;
    if (event->sleepers)
        syscall(SYS_futex, &event->epoch, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void threads_start(const char *name, void *(*run)(void *)) {
    static const int own_faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(own_faults); i++)
        sigdelset(&blocked, own_faults[i]);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        report_error("cannot start the thread %s: %s", name, strerror(failure));
    pthread_setname_np(thread, name);
    pthread_detach(thread);
}

void threads_hang(void) {
    for (;;)
        pause();
}
