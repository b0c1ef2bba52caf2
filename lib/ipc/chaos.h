/* What the processes of one run share under --chaos: how often each place in the runtime has had a stall. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CHAOS_NAME "chaos"              /* of the memory file */
#define CHAOS_VARIABLE "HIPSHAKE_CHAOS" /* for a user's command: its path */
#define CHAOS_LIBRARY "libhipshake-chaos.so"
#define CHAOS_PASSING_ON "chaos_pass_on" /* the function that stands between the runtime and what it calls */

enum { CHAOS_CELLS = 1 << 16, CHAOS_MOST_RACES = 64 };

/* All zeros is a new one. */
struct chaos_table {
    _Atomic uint16_t tries[CHAOS_CELLS];   /* each place has the cell of its hash */
    _Atomic bool is_shared[CHAOS_CELLS];   /* two threads of one process have reached it */
    _Atomic bool is_repeated[CHAOS_CELLS]; /* one process has reached it twice */
    _Atomic bool is_inverted[CHAOS_CELLS]; /* it takes a mutex, and another place takes two in the opposite order */
    _Atomic float eagerness;               /* the chance at a place of weight 1 that has had no stall */
    _Atomic uint64_t stalls;
    _Atomic uint32_t race_count;
    _Atomic uint32_t races[CHAOS_MOST_RACES]; /* the functions of HIP's that have a finding */
};
