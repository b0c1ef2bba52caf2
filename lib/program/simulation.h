/* Runs a whole program with no runtime: each call gets the answer that a faultless one would give. The threads take
 * turns, and each goes on until it must wait, or has done something that may let another go on. */
#pragma once

#include "lib/program/interpreter.h"

struct sim_thread;

/* Any may be null. */
struct simulation_hooks {
    struct interpreter_hooks calls; /* but for `perform` and `give_up`, which are the simulation's */
    void (*adjust)(struct sim_thread *, struct call *); /* may change the answer */
    void (*after_statement)(struct sim_thread *);
    void (*use_channel)(struct sim_thread *, const void *end); /* a `send` or `receive` does; `end` tells them apart */
    void (*end_thread)(struct sim_thread *);                   /* its process is over */
};

/* The caller sets all of it, and may set `is_stopped` from a hook. */
struct simulation {
    const struct program *program;
    struct target target;
    struct simulation_hooks hooks;
    void *context;
    uint64_t budget; /* of statements */
    enum supposition supposition;
    unsigned rotation; /* which thread of each process gets the first turn */
    bool backwards;    /* the order of turns is reversed, processes and all */
    bool shares_bytes; /* processes tell each other what they wrote to shared memory, as workers do */
    bool is_stopped;
};

struct sim_thread {
    struct interpreter_thread base; /* first, so that a pointer to one is a pointer to the other */
    struct simulation *simulation;
    uint32_t section;
    /* The index of the statement that it is at. Just past the last is the end of the section, and after that comes the
     * last clean-up, which a process's first thread makes. */
    uint32_t position;
    uint32_t *seen; /* a vector clock: how far each section is known to have come, by barriers and descriptors */

    struct scheduler *scheduler;
    struct sim_process *process;
    struct fd_info received;
    bool is_at_barrier, has_ended;
};

static inline struct sim_thread *sim_thread_of(struct interpreter_thread *thread) {
    return (struct sim_thread *)thread;
}

struct simulation_end {
    enum { SIMULATION_FINISHED, SIMULATION_DEADLOCKED, SIMULATION_TOO_LONG, SIMULATION_STOPPED } how;
    unsigned line; /* where a thread waits, or where the budget ran out */
};

struct simulation_end simulation_run(struct simulation *simulation);
