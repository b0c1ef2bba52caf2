/* The oracle: one process's objects, bytes and order, and the verdict on each call. It makes no call itself.
 *
 *     model_judge    which rule applies; or that the call must be skipped, or must wait first
 *     model_begin    just before the call is made
 *     model_finish   with its status and result
 *
 * It isn't thread-safe. Hold one lock around each step, and none during the call. */
#pragma once

#include "lib/program/model/call.h"
#include "lib/program/program.h"

struct target {
    enum vendor vendor;
    int version; /* major * 100 + minor */
    int devices;
    unsigned features; /* enum feature */
    uint64_t granularity, page_size;
    uint64_t device_memory;      /* of one device */
    uint64_t memory_budget;      /* for this process, on the devices and again on the host */
    uint64_t address_budget;     /* for its reservations; 0 for any amount */
    uint64_t peers[MAX_DEVICES]; /* for each device, a bit for each other one whose memory it can reach */
};

struct capturing_stream {
    struct timeline *stream;
    struct indices frontier; /* the nodes that its next one will follow */
    uint64_t awaited;        /* a bit for each forked stream that it has waited for, directly or through forked ones */
};

/* Streams whose work goes into one graph. */
struct capture {
    struct object *graph;    /* linked; it isn't live until the program has its handle */
    struct operand argument; /* the stream that began it, as the program named it */
    unsigned thread, mode;
    ARRAY(struct capturing_stream) members; /* the first is the one that began it */
    enum rule_id suspect; /* of an earlier call whose fault would only show at its end; or RULE_NONE */
};

/* What the runtime keeps for each thread. */
struct per_thread {
    unsigned capture_mode;
    unsigned contexts; /* how many the program has put on its stack */
    bool knows_last_error;
    bool used_graph; /* since the last error was set */
    int last_error;
};

struct leftover {
    uint64_t start, size;
};

/* Addresses that the runtime holds, and no live object does. They outlast a program. */
struct leftovers {
    bool has_objects;              /* that the clean-up has abandoned */
    ARRAY(struct leftover) ranges; /* of objects that a clean-up gave up on */
    bool pool_reserves;            /* a pool has reserved addresses of its own, and nothing says which */
};

struct model {
    struct target target;
    unsigned process, threads;
    struct per_thread thread_states[MAX_THREADS];
    struct order order;
    struct object *live[OBJECT_KINDS];
    void *ranges; /* a search tree of the live objects that have addresses */
    struct leftovers leftovers;
    ARRAY(struct call *) in_flight;
    uint64_t objects_made;
    uint64_t epoch; /* what was known of any bytes in an earlier one is void */
    uint64_t waits; /* how often the host has learnt that work has finished */
    uint64_t device_bytes, host_bytes, reserved_bytes, mapped_bytes;
    uint64_t enabled_peers[MAX_DEVICES];
    struct pool pools[MAX_DEVICES];            /* the default ones */
    struct object *current_pools[MAX_DEVICES]; /* live, or null for the default one */
    struct settings settings;                  /* of devices */
    ARRAY(struct capture) captures;
    struct shared_table *shared_table; /* the caller's, or null */
    ARRAY(struct storage *) shared;    /* linked: those that are in the shared table */
    bool freed_across_streams;         /* some call came under pool.free-other-stream */
    bool allows_oom;
    bool is_doomed; /* a `kill` may strike at any moment */
    bool diverged;  /* a call was refused or left out through no fault of the program's, so only valid calls are made */
    bool tainted;   /* some object is, so counts of what is alive say nothing */
    bool undefined; /* an undefined call was made, so no result says anything */
};

void model_init(struct model *model, const struct target *target, unsigned threads);
void model_free(struct model *model);

void model_judge(struct model *model, struct call *call);
void model_begin(struct model *model, struct call *call);
void model_finish(struct model *model, struct call *call);
/* Lists what the results of a call that has begun must be, if it succeeds. model_finish does so by itself. */
void model_expect(const struct model *model, struct call *call);

/* Whether a host thread has seen this work finish. */
bool model_has_finished(const struct model *model, unsigned timeline, uint64_t tick);
/* A device with a stream that hasn't been synchronised since its last work, or NO_DEVICE. */
int model_busy_device(const struct model *model);
/* For a thread whose section is over: sets up a call that joins or ends a capture of its own, or returns false. */
bool model_next_capture_end(struct model *model, struct call *call);
/* Its per-thread streams go with it. Returns whether one of them had work that wasn't waited for. */
bool model_end_thread(struct model *model, unsigned thread);
/* Sets up the next call of the clean-up, or returns false when nothing is left. Only the last takes the worker's own.
 */
bool model_next_cleanup(struct model *model, struct call *call, bool is_last);
/* Gives up on what a clean-up call failed to destroy, so that the clean-up goes on. */
void model_abandon(struct model *model, const struct call *call);
