#include "softgpu/service.h"

#include "base/clock.h"

static void *serve(void *context) {
    struct service *service = context;
    threads_lock(LOCK_SIGNALS);
    while (!service->stopped) {
        uint32_t epoch = service->posted.epoch;
        struct service_job *job = service->first;
        if (job)
            service->first = job->next;
        threads_unlock(LOCK_SIGNALS);
        if (job)
            service->run(job);
        else
            threads_sleep(&service->posted, epoch, THREADS_FOREVER);
        threads_lock(LOCK_SIGNALS);
        service->jobs_done += job != NULL;
        threads_wake(&service->progressed);
    }
    threads_unlock(LOCK_SIGNALS);
    return NULL;
}

static void start_if_needed(struct service *service) {
    if (service->started || service->stopped || !service->first)
        return;
    service->thread = threads_start(service->name, serve, service);
    service->started = true;
}

void service_post(struct service *service, struct service_job *job) {
    job->next = NULL;
    *(service->first ? &service->last->next : &service->first) = job;
    service->last = job;
    service->jobs_posted++;
    start_if_needed(service);
    threads_wake(&service->posted);
}

void service_catch_up(struct service *service, uint64_t patience) {
    threads_lock(LOCK_SIGNALS);
    uint64_t goal = service->jobs_posted;
    bool can_wait = service->started && !pthread_equal(service->thread, pthread_self());
    for (uint64_t start = clock_now(); can_wait && service->jobs_done < goal && clock_now() - start < patience;) {
        uint32_t epoch = service->progressed.epoch;
        threads_unlock(LOCK_SIGNALS);
        threads_sleep(&service->progressed, epoch, patience);
        threads_lock(LOCK_SIGNALS);
    }
    threads_unlock(LOCK_SIGNALS);
}

void service_stop(struct service *service) {
    threads_lock(LOCK_SIGNALS);
    bool must_wait = service->started && !pthread_equal(service->thread, pthread_self());
    service->stopped = true;
    service->started = false;
    threads_unlock(LOCK_SIGNALS);
    threads_wake(&service->posted);
    if (must_wait)
        pthread_join(service->thread, NULL);
}

void service_restart(struct service *service) {
    threads_lock(LOCK_SIGNALS);
    service->started = service->stopped = false;
    service->posted.sleepers = service->progressed.sleepers = 0;
    start_if_needed(service);
    threads_unlock(LOCK_SIGNALS);
}
