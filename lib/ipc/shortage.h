/* The part of a journal that tells when AMD's driver refused its process memory. HIP has many ways of failing after
 * that: almost any status, a failed assertion, or a crash. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct shortage {
    /* From the supervisor. */
    uint64_t device_memory; /* 0 if it isn't known yet */

    /* From a worker. */
    _Atomic bool is_allowed; /* its program has said `allow_oom` */
    _Atomic bool is_on_softgpu;

    /* From stress/preload/refusals.c. A refusal is imposed if other processes must have caused it. */
    _Atomic uint64_t refusals, imposed;
    _Atomic uint64_t granted; /* bytes of device memory, with nothing taken off for what was freed */
};
