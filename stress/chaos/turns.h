/* Lets a process's threads go on in the order of their turns.
 *
 * Each thread that takes part has a number, its turn. It goes on only while no other has a lower one. A thread that is
 * blocked doesn't count, since it may be waiting for a lock that a later one holds. So every schedule is one that a
 * busy machine could make, and none can cause a hang. */
#pragma once

#include "lib/program/program.h"

#include <stdatomic.h>

/* A thread's seat is its place among the program's. One of the runtime's own threads at a time has the last. */
enum { RUNTIME_SEAT = MAX_THREADS, SEATS };

/* Before the threads start. Each has the turn 0. Once `stop` is set, nobody waits. A thread counts as blocked once it
 * has slept through so many looks, a millisecond apart, while another was held. */
void turns_begin(unsigned threads, const _Atomic bool *stop, unsigned looks);
void turns_join(unsigned seat);
void turns_leave(unsigned seat);
/* A turn that comes after all that were drawn so far, and after `ahead` more, and that no thread has. */
uint32_t turns_draw(unsigned ahead);
void turns_set(unsigned seat, uint32_t turn);
/* Returns once it is this thread's turn. `is_held` says that it is inside the runtime. */
void turns_wait(unsigned seat, bool is_held);
/* The thread has come back from the runtime, so it isn't blocked. If it was held there, others may no longer be. */
void turns_note_return(unsigned seat, bool was_held);
void turns_note_yield(unsigned seat);
/* Others don't wait for a thread that is at a barrier. */
void turns_enter_barrier(unsigned seat, uint32_t barrier);
void turns_leave_barrier(unsigned seat);
/* Whether another thread could go on while this one is held. */
bool turns_has_company(unsigned seat);
/* How often a thread has been found blocked while another was held. */
unsigned turns_blockings(void);
