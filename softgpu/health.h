/* The state of each GPU after faults and resets, as this process sees it. All of it needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum health {
    HEALTH_GOOD,
    HEALTH_EVICTED, /* after a fault or a reset: the driver has taken this process's queues off the GPU for good */
    HEALTH_LOST,    /* new allocations and queues are refused, and queued work completes without running */
    HEALTH_STUCK,   /* no step ever completes */
};

enum health health_of(unsigned gpu);

/* Both evict the queues, and tell ROCr, which as a rule prints a line and aborts. */
void health_fault(unsigned gpu, uint64_t address, bool is_read_only);
void health_reset(unsigned gpu);
/* A fault that the process outlives. ROCr can't do that, so softgpu prints ROCr's line itself. */
void health_survive_fault(unsigned gpu, uint64_t address, enum health afterwards);
