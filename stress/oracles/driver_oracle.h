/* The oracles that only softgpu's view from beneath HIP allows. On hardware they do nothing. */
#pragma once

#include "lib/program/model/call.h"
#include "softgpu/observer.h"

struct thread;
struct worker;

struct beneath_watch {
    struct object *handle; /* linked: the allocation that the call could let go of; or null */
    struct softgpu_activity activity;
};

/* Around each call: with the lock held; just after the call, without it; and after model_finish, with it.
 * The last ends the worker if HIP's answer and what happened beneath it disagree. */
struct beneath_watch beneath_watch(const struct worker *worker, const struct call *call);
void beneath_collect(const struct worker *worker, struct beneath_watch *watch);
void beneath_review(struct worker *worker, const struct call *call, struct beneath_watch *watch);

/* After the clean-up. */
void beneath_review_leaks(struct thread *thread);
/* So that the next review counts only what is new. */
void beneath_note_what_is_left(struct worker *worker);
