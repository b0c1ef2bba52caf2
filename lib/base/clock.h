/* Time in nanoseconds on the monotonic clock, which all processes of a machine share. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

static inline void clock_sleep(uint64_t nanoseconds) {
    struct timespec left = clock_timespec(nanoseconds);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        ;
}
