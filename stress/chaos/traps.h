/* Breakpoints on the runtime's own instructions, as places at which a thread can be held. x86-64. */
#pragma once

#include "lib/base/random.h"
#include "stress/chaos/code.h"
#include "stress/chaos/visit.h"

/* Takes SIGTRAP. Call it after code_find, and before the runtime starts a thread. */
void traps_install(visitor *visit);
/* Each of the next three sets none if the library's code can't be read or changed. One thread calls them at a time. */

/* Sets a breakpoint after each of HIP's atomic instructions. They stay. */
void traps_set_after_atomics(void);
/* Sets breakpoints on a random run of blocks. Each goes at its first hit. */
void traps_set_on_blocks(struct random *random);
/* Sets one that stays, if that offset is one of blocks.h's, and so starts an instruction. */
void traps_set_at(enum code_library library, uint32_t offset);
