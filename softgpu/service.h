/* A thread that runs jobs one by one, in the order in which they were posted, with no lock held. It starts with the
 * first job, and sleeps while there is none. */
#pragma once

#include "softgpu/threads.h"

#include <stdbool.h>

/* The first member of the poster's object. */
struct service_job {
    struct service_job *next;
};

/* Set `name` and `run`, and leave the rest zero. LOCK_SIGNALS guards it. */
struct service {
    const char *name;
    void (*run)(struct service_job *job);
    struct service_job *first, *last;
    struct threads_event posted, progressed;
    uint64_t jobs_posted, jobs_done;
    pthread_t thread;
    bool started, stopped;
};

/* Needs LOCK_SIGNALS. */
void service_post(struct service *service, struct service_job *job);
/* Waits for the jobs posted so far, but no longer than `patience`, since a job may be waiting for the caller. */
void service_catch_up(struct service *service, uint64_t patience);
/* Waits for the job in hand. The others stay posted. */
void service_stop(struct service *service);
/* Goes on after service_stop, or in a forked child, which has lost the thread. */
void service_restart(struct service *service);
