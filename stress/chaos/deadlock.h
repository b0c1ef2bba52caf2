/* Notices threads that each wait for a mutex that the next one has. Nothing can end such a wait, so there is no need to
 * sit out --hang-after. */
#pragma once

#include "lib/program/schedule.h"

#include <pthread.h>

/* The calling thread is about to sleep on the mutex. If that closes a circle, the circle is written to `found`. */
void deadlock_begin_wait(const pthread_mutex_t *mutex, struct schedule_deadlock *found);
void deadlock_end_wait(void);
