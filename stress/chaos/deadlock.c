#include "stress/chaos/deadlock.h"

#include <sys/uio.h>
#include <unistd.h>

/* A thread can let go of nothing while it is on this list, so a circle that is seen under the lock is certain. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiter {
    pid_t tid;
    const pthread_mutex_t *mutex;
    struct waiter *next;
} * waiters;
static _Thread_local struct waiter own;

/* The runtime may have freed the mutex, and a fault here would look like ours. */
static const struct waiter *owner_of(const pthread_mutex_t *mutex) {
    pid_t owner = 0;
    process_vm_readv(getpid(), &(struct iovec){&owner, sizeof owner}, 1,
                     &(struct iovec){(void *)&mutex->__data.__owner, sizeof owner}, 1, 0);
    const struct waiter *waiter = waiters;
    while (waiter && waiter->tid != owner)
        waiter = waiter->next;
    return waiter;
}

static void look_for_circle(struct schedule_deadlock *found) {
    unsigned count = 0;
    const struct waiter *waiter = &own;
    do {
        found->tids[count++] = waiter->tid;
        waiter = owner_of(waiter->mutex);
    } while (waiter && waiter != &own && count < SCHEDULE_DEADLOCKED);
    if (waiter == &own && count > 1)
        found->count = count;
}

void deadlock_begin_wait(const pthread_mutex_t *mutex, struct schedule_deadlock *found) {
    pthread_mutex_lock(&lock);
    own = (struct waiter){gettid(), mutex, waiters};
    waiters = &own;
    if (own.next && !found->count)
        look_for_circle(found);
    pthread_mutex_unlock(&lock);
}

void deadlock_end_wait(void) {
    pthread_mutex_lock(&lock);
    struct waiter **link = &waiters;
    while (*link != &own)
        link = &(*link)->next;
    *link = own.next;
    pthread_mutex_unlock(&lock);
}
