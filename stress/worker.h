/* One process of a program, run against a runtime with every result held against the model. */
#pragma once

#include "lib/ipc/journal.h"
#include "lib/ipc/trial_shm.h"
#include "lib/program/interpreter.h"
#include "lib/program/vendor_call.h"
#include "softgpu/observer.h"
#include "stress/oracles/checks.h"
#include "stress/oracles/driver_oracle.h"
#include "stress/oracles/heap.h"
#include "stress/runtime/capabilities.h"

#include <pthread.h>

/* An allocation that outlived its free, as the driver sees it. */
struct lingering {
    uint64_t address, serial;
};

/* What a process that runs one program after another adds: a fuzz target. */
struct worker_host {
    bool (*leaves_out)(const struct call *);      /* of the calls that the program has */
    void (*before_call)(const struct call *call); /* these two run with the lock held */
    void (*after_call)(const struct call *call);
    const _Atomic bool *avoided; /* for each rule: its leaks are not reported */
};

struct worker {
    const struct program *program;
    unsigned process;
    struct trial_shm *shm;
    struct journal *journal;
    struct runtime *runtime;
    const struct worker_host *host; /* or null */
    unsigned descriptors_at_start;
    struct softgpu_census left_behind; /* by earlier programs, or before a `clean_up` */
    struct leftovers leftovers;        /* of a fuzz target's earlier programs */

    bool is_threaded;
    pthread_mutex_t lock; /* guards the rest, and is never held during a call */
    struct interpreter interpreter;
    ARRAY(struct lingering) lingering;
    uint64_t devices_used; /* a bit for each */
    bool destroyed_busy_stream, disabled_node, ran_graph, ran_branches;
    bool ran_graph_memory, freed_outside_graph; /* in this program or an earlier one */
    bool runtime_has_started;
    char shortage[200]; /* why the program was left early, or empty */
};

/* The vendor's name for an operation's call, as a message gives it, or ours if the vendor has none. */
static inline const char *worker_name_call(const struct model *model, enum operation_id op) {
    const char *api = vendor_call_api(op, model->target.vendor);
    return *api ? api : operation_get(op)->name;
}

struct thread {
    struct interpreter_thread base; /* first, so that a pointer to one is a pointer to the other */
    struct worker *worker;
    struct journal_thread *journal;
    uint32_t section;
    struct checks checks;
    struct driver_oracle_watch watch; /* of the call that it is making */
    pthread_t handle;
};

static inline struct thread *thread_of(struct interpreter_thread *base) {
    return (struct thread *)base;
}

/* A worker with one thread needs no lock, which would take a hundredth of its time. */
static inline void worker_lock(struct worker *worker) {
    if (worker->is_threaded)
        pthread_mutex_lock(&worker->lock);
}

static inline void worker_unlock(struct worker *worker) {
    if (worker->is_threaded)
        pthread_mutex_unlock(&worker->lock);
}

/* worker.c: runs the process's sections, the clean-up and the leak oracles. The first six fields are the caller's.
 * It returns only if nothing was found. */
void worker_run(struct worker *worker);
/* Loads the runtime that the configuration names, with its heap oracle. Null on an error. */
struct runtime *worker_open_runtime(const struct worker_config *config, struct error *error);

/* execute.c: what the worker does around each call. They run with the lock held. */
extern const struct interpreter_hooks execute_hooks;

/* perform.c: the bare call, without the lock. It sets the results, and returns the status. */
int perform_call(struct thread *thread, struct call *call);

/* record.c: what the journal keeps of a call. The first needs no lock. */
struct journal_entry *record_call(struct thread *thread, const struct call *call);
/* Before model_finish, for a call that succeeded. */
void record_ranges(struct journal *journal, const struct call *call, uint64_t now);
/* After model_finish. */
void record_holdings(struct journal *journal, const struct model *model, const struct call *call);

/* control.c: each returns a status, as the runtime's calls do. */
int control_barrier(struct thread *thread, const struct statement *statement);
int control_delay(struct thread *thread, uint64_t nanoseconds);
int control_kill(struct thread *thread, uint64_t nanoseconds);
/* A null descriptor tells the receiver that none is coming. */
int control_send(struct thread *thread, const struct object *descriptor, unsigned to);
int control_receive(struct thread *thread, struct call *call);
/* Not a failure of the runtime's: the peer is gone, or had nothing to send. */
enum { STATUS_NO_PEER = -1 };

/* status.c: the status oracle. It ends the worker if the call broke a rule. */
void status_review(struct thread *thread, const struct call *call, const struct softgpu_activity *activity);
