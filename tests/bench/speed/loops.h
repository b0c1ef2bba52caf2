/* The loops that are measured, each as plain calls and as a program. */
#pragma once

#include "lib/ipc/trial_shm.h"
#include "stress/runtime/capabilities.h"

#include <stdatomic.h>

/* The memory that hipshake-speed shares with the bare processes. */
struct bench_shm {
    struct worker_config config;
    struct {
        _Alignas(64) _Atomic uint64_t rounds;
    } counters[MAX_PROCESSES];
};

/* What a bare loop works on. */
struct bare {
    struct runtime *runtime;
    uint64_t granularity, stream, memory, verdict;
};

struct loop {
    const char *name;
    const char *set_up, *body; /* the program's lines */
    const char *counted;       /* the operation that a round makes once */
    uint64_t memory;           /* that the bare loop needs */
    unsigned mappings;         /* that stand by, unused */
    int (*round)(const struct bare *);
};

/* Null if there is none of that name. */
const struct loop *loop_find(const char *name);
/* Adds to `count` until the process is killed, and returns only on a failure. A loop with no round returns 0 once it
 * has made a stream, as a cold start. */
int loop_run(const struct loop *loop, struct bare bare, const void *image, _Atomic uint64_t *count);
