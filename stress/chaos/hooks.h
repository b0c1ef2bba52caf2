/* Hooks on the calls that HIP and ROCr make to locks, the heap, ROCr and the driver. x86-64. */
#pragma once

#include "stress/chaos/visit.h"

#include <sys/types.h>

/* How the runtime is about to wait. */
enum hook_wait { WAIT_BY_YIELDING, WAIT_ASLEEP, WAIT_FOR_MUTEX };

/* `owner` is the tid that has the mutex, or 0. For a mutex, it returns whether to try again before going to sleep. */
typedef bool wait_hook(enum hook_wait how, pid_t owner);

/* Call it once, after code_find. `wait` may be null. */
void hooks_install(visitor *visit, wait_hook *wait);
/* Of the calling thread, as far as the hooks have seen. */
enum visit_cover hooks_cover(void);
