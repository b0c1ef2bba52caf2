/* Lets a process's threads go on in the order of their turns.
 *
 * Each thread that takes part has a number, its turn. It goes on only while no other has a lower one. If it is blocked,
 * a thread that is held finishes its call early, since that one may have the lock. With nobody held, the next in turn
 * goes on beside it. So every schedule is one that a busy machine could make, and none can cause a hang. */
#pragma once

#include "lib/program/program.h"

#include <stdatomic.h>
#include <sys/types.h>

/* A thread's seat is its place among the program's. One of the runtime's own threads at a time has the last. */
enum { RUNTIME_SEAT = MAX_THREADS, SEATS };

/* Before the threads start. Each has the turn 0. Once `stop` is set, nobody waits. A thread counts as blocked once it
 * has slept through so many looks, a millisecond apart, while another was held. */
void turns_begin(unsigned threads, const _Atomic bool *stop, unsigned looks);
void turns_join(unsigned seat);
void turns_leave(unsigned seat);
/* A turn that comes after all that were drawn so far, and after `ahead` more, and that no thread has. */
uint32_t turns_draw(unsigned ahead);
uint32_t turns_get(unsigned seat); /* for the thread itself */
void turns_set(unsigned seat, uint32_t turn);
/* Returns once it is this thread's turn. `is_held` says that it is inside the runtime. */
void turns_wait(unsigned seat, bool is_held);
/* The thread has come back from the runtime. */
void turns_note_return(unsigned seat);
void turns_note_yield(unsigned seat);
/* The thread needs a mutex of that tid's. If that one is held, this lets it go and returns true. */
bool turns_give_way(unsigned seat, pid_t owner);
/* Whether a held thread has been let go for this one's sake, so that it should wait again before it goes on. */
bool turns_has_given_way(unsigned seat);
/* Others don't wait for a thread that is at a barrier. */
void turns_enter_barrier(unsigned seat, uint32_t barrier);
void turns_leave_barrier(unsigned seat);
/* Whether another thread could go on while this one is held. */
bool turns_has_company(unsigned seat);
/* How often a held thread has been let go early. */
unsigned turns_blockings(void);
/* The thread for whose sake that was last done. */
pid_t turns_last_blocked(void);
