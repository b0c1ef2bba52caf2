/* Runs one process of a program through the model. For each call it evaluates the arguments, adds the waits and loads
 * the kernels that the call needs, has it judged, and binds the result. It also cleans up. Its hooks make the calls:
 * the worker's on a real runtime, and a simulation's with none.
 *
 * Whoever owns it chooses which thread goes on. It isn't thread-safe: the worker holds one lock whenever it is in here,
 * and drops that inside `perform`. */
#pragma once

#include "lib/program/cursor.h"
#include "lib/program/model/model.h"

struct interpreter_thread;

/* Only `perform` and `give_up` must be set. */
struct interpreter_hooks {
    /* Before a call of the program's is judged. It may skip the call, and add calls of its own. */
    void (*prepare)(struct interpreter_thread *, struct call *);
    /* The call is judged, and is about to begin. It may skip the call. */
    void (*admit)(struct interpreter_thread *, struct call *);
    /* Makes the call, and sets its status and results. */
    void (*perform)(struct interpreter_thread *, struct call *);
    /* The model has taken in the results, or the call was skipped. */
    void (*review)(struct interpreter_thread *, struct call *);
    /* It may change the count of a `repeat`. */
    void (*enter_loop)(struct interpreter_thread *, struct call *);
    /* A round of an outermost loop is over. */
    void (*end_round)(struct interpreter_thread *);
    /* All that can be given back has been. */
    void (*review_clean_up)(struct interpreter_thread *, bool is_last);
    /* A wait, or the end of a capture, has failed, so the model can't follow any further. */
    void (*give_up)(struct interpreter_thread *, const struct call *);
};

struct interpreter {
    const struct interpreter_hooks *hooks;
    struct model model;
    struct bindings bindings;
    bool has_given_up;
};

struct interpreter_thread {
    struct interpreter *process;
    struct cursor cursor;
    const struct statement *statement; /* the one that it is at */
    int device;                        /* the current one */
    uint64_t devices_with_kernels;     /* a bit for each */
    struct call call;
    struct call added; /* for those that come before `call` */
};

/* It borrows the program and the hooks. */
void interpreter_init(struct interpreter *process, const struct interpreter_hooks *hooks, const struct program *program,
                      const struct target *target, unsigned threads);
void interpreter_free(struct interpreter *process);
/* The thread is all zeros before. Free the threads before their process. */
void interpreter_init_thread(struct interpreter_thread *thread, struct interpreter *process,
                             const struct section *section);
void interpreter_free_thread(struct interpreter_thread *thread);

/* The statement that the next step takes, or null at the end of the section. */
const struct statement *interpreter_peek(const struct interpreter_thread *thread);
void interpreter_step(struct interpreter_thread *thread);
/* Ends the captures that the thread has left open, which no other thread may. */
void interpreter_end_captures(struct interpreter_thread *thread);

/* Waits for all work, and gives back what the program holds. Unless it is the last, it then restores the settings. */
void interpreter_clean_up(struct interpreter_thread *thread, bool is_last);
/* Puts the process's settings and its current device back to their defaults. */
void interpreter_restore(struct interpreter_thread *thread);

/* For hooks that add calls. */
void interpreter_make_call(struct interpreter_thread *thread, struct call *call, enum origin origin);
void interpreter_set_device(struct interpreter_thread *thread, int device, enum origin origin);
void interpreter_wait_for_device(struct interpreter_thread *thread, int device, enum origin origin);
void interpreter_wait_for_all(struct interpreter_thread *thread, enum origin origin);
