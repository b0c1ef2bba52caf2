#include "softgpu/service.h"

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
    start_if_needed(service);
    threads_wake(&service->posted);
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
    service->posted.sleepers = 0;
    start_if_needed(service);
    threads_unlock(LOCK_SIGNALS);
}
