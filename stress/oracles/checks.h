/* The data oracle. A check kernel runs in stream order and leaves a verdict, which is read only after the program has
 * itself waited for that work, so that checking never idles the GPU. */
#pragma once

#include "lib/kernels/source.h"
#include "lib/program/model/call.h"

enum {
    CHECK_SLOTS = 2048,
    CHECK_PIECES = 256, /* the most kernels that one `check` launches: one for each write that it should find */
};

struct pending_check {
    struct content expected; /* its start and end are addresses */
    enum object_kind kind;   /* of the memory */
    unsigned slot, timeline;
    uint64_t tick;
    bool placed; /* the launch has returned, so the timeline and tick are set */
};

/* One thread's. All zeros at first. */
struct checks {
    volatile struct kernel_verdict *verdicts; /* CHECK_SLOTS of them, pinned; null until first needed */
    ARRAY(struct pending_check) pending;
    ARRAY(unsigned) free_slots;
    uint64_t waits_seen;
};

struct thread;

/* With the lock held, before a check on the GPU is judged: gets memory for its verdicts, by calls of the worker's own
 * if need be. False if that can't be had now. */
bool checks_make_room(struct thread *thread);
/* Launches a check's kernels, or does it on the host. Returns the runtime's status. */
int checks_perform(struct thread *thread, const struct call *call);
/* With the lock held, after each call: reads the verdicts that are due. It ends the worker on wrong data. */
void checks_review(struct thread *thread, const struct call *call);
void checks_free(struct checks *checks);
