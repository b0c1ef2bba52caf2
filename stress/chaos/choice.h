/* Chooses the visits at which a thread is held.
 *
 * It chooses among places, and not among visits: the fewer stalls a place has had in the run, the likelier the next.
 * A place is an address with the depth of the stack there. Locks count for more than the heap, HIP for more than ROCr,
 * and a place that another thread has reached for more than one that none has. Inverted locks count for most. */
#pragma once

#include "lib/base/random.h"
#include "lib/ipc/chaos.h"
#include "stress/chaos/code.h"
#include "stress/chaos/visit.h"

enum { CHOICE_RUNTIME_THREAD = MAX_THREADS };

/* Once in each process. */
void choice_open(struct chaos_table *table);
/* `base` is an address on the thread's stack, from which the depth counts. */
uint32_t choice_cell(const struct visit *visit, uintptr_t base);
/* Over time it takes as many visits as have been asked for. */
void choice_ask_for(float stalls);
/* `thread` is any other number for a thread of the program's. */
void choice_note_visit(const struct visit *visit, uint32_t cell, unsigned thread);
/* For a visit that has been noted. One that is taken counts as a try of its place. */
bool choice_takes(const struct visit *visit, uint32_t cell, unsigned thread, struct random *random);
/* What the runtime makes at its first use is made once in a process. With no lock, two threads can both do that. Such
 * places are so many that they would take most of a long program's stalls, so they count for more only on request. */
void choice_seek_first_uses(bool seeks);
bool choice_is_first_use(const struct visit *visit, uint32_t cell);
/* For a stall that was of little use. */
void choice_discourage(uint32_t cell);
/* Whether the place is inside a function that has a finding. */
bool choice_is_in_race(const struct stall_place *place);
/* Fills in a place from a visit of the calling thread's, but for its count of visits. */
void choice_describe(const struct visit *visit, struct stall_place *place);
