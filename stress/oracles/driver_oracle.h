/* The oracles that only softgpu's view of ROCr and the driver allows. On hardware they do nothing. */
#pragma once

#include "lib/program/model/call.h"
#include "softgpu/observer.h"

struct thread;
struct worker;

struct driver_oracle_watch {
    struct object *handle; /* linked: the allocation that the call could let go of; or null */
    struct softgpu_activity activity;
};

/* Around each call: with the lock held; just after the call, without it; and after model_finish, with it.
 * The last ends the worker if HIP's answer and what happened in the driver disagree. */
struct driver_oracle_watch driver_oracle_watch(const struct worker *worker, const struct call *call);
void driver_oracle_collect(const struct worker *worker, struct driver_oracle_watch *watch);
void driver_oracle_review(struct worker *worker, const struct call *call, struct driver_oracle_watch *watch);

/* After the clean-up. */
void driver_oracle_review_leaks(struct thread *thread);
/* So that the next review counts only what is new. */
void driver_oracle_note_what_is_left(struct worker *worker);
