/* Hooks on the calls that HIP and ROCr make to locks, the heap, ROCr and the driver. x86-64. */
#pragma once

#include "stress/chaos/visit.h"

#include <pthread.h>

/* How the runtime is about to wait. A mutex is first found to be taken, then slept on, and then got. */
enum hook_wait { WAIT_BY_YIELDING, WAIT_ASLEEP, WAIT_FOR_MUTEX, WAIT_ASLEEP_ON_MUTEX, WAIT_GOT_MUTEX };

/* For WAIT_FOR_MUTEX, it returns whether to try again before going to sleep. */
typedef bool wait_hook(enum hook_wait how, const pthread_mutex_t *mutex);

/* Call it once, after code_find. `wait` may be null. */
void hooks_install(visitor *visit, wait_hook *wait);
/* Of the calling thread, as far as the hooks have seen. */
enum visit_cover hooks_cover(void);
