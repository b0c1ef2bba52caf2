/* The HIP calls of a user's command and its children, in shared memory that the supervisor owns
 * (docs/reference/record.md). stress/preload/recorder.c writes it. A page takes memory only once it is used.
 *
 * A call is written to a seat before it is made, and moves to a ring when it returns. So a call in flight outlives its
 * process, and no number of later calls can push it out. */
#pragma once

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/program/import/observed.h"

#include <stdatomic.h>

/* It holds the recording's path, since a command's children may not inherit a descriptor. */
#define RECORDING_VARIABLE "HIPSHAKE_RECORDING"
#define RECORDING_NAME "recording"
#define RECORDING_LIBRARY "libhipshake-recorder.so"
#define RECORDING_AUDIT_LIBRARY "libhipshake-hooks.so"
/* The recorder's function that passes each call on to HIP. A backtrace leaves its frame out. */
#define RECORDING_PASSING_ON "hipshake_pass_on"

enum { RECORDING_SEATS = 4096 };

/* Lasting calls have a ring of their own, so that a flood of launches doesn't push out the allocations. */
enum recording_ring { RING_LASTING, RING_PASSING, RINGS };

/* How many calls each ring holds. Both are powers of two. */
enum { RECORDING_SHORT = 1 << 14, RECORDING_LONG = 1 << 17 };

enum { LAUNCH_REGISTERS = 6, LAUNCH_FRAME_WORDS = 11, LAUNCH_KERNEL_WORDS = 20 };

/* A launch takes HIP only a microsecond or two, so its arguments are left for the supervisor to read. */
struct recorded_launch {
    uint16_t form; /* as in a call */
    bool is_per_thread;
    uint32_t count;                     /* of the kernel's words */
    uint64_t frame[LAUNCH_FRAME_WORDS]; /* the registers, and then the stack */
    uint64_t kernel_words[LAUNCH_KERNEL_WORDS];
};

/* Times are in ticks of the recording's clock. */
struct recorded_call {
    uint64_t process; /* when the process made its first call, which tells it from another with the same pid */
    uint64_t number;  /* among that process's calls, from 1 */
    uint64_t began, ended;
    int32_t pid, tid, status;
    bool is_forked; /* its process has a copy of a runtime that had started in its parent */
    bool is_launch;
    union {
        struct recorded_launch launch;
        struct observed_call call; /* its thread, times and status are not set */
    };
};

/* A slot's stamp is 0 while it is free, and RECORDING_WRITING while it is written. Then in a ring it is 1 + the call's
 * position, and in a seat it is the time at which the call began. */
#define RECORDING_WRITING UINT64_MAX

struct recording_slot {
    _Alignas(64) _Atomic uint64_t stamp;
    struct recorded_call recorded;
};

struct recording {
    uint64_t capacity;
    bool counts_cycles; /* its clock is the processor's counter, which is faster to read than the monotonic clock */
    _Atomic uint32_t seats_used;
    _Atomic uint64_t written[RINGS];
    _Atomic uint64_t worked_at; /* when a call last succeeded that does more than ask a question */
    struct recording_slot seats[RECORDING_SEATS];
    struct recording_slot rings[]; /* one ring after the other */
};

static inline size_t recording_size(uint64_t capacity) {
    return sizeof(struct recording) + RINGS * capacity * sizeof(struct recording_slot);
}

static inline uint64_t recording_ticks(bool counts_cycles) {
    return counts_cycles ? __builtin_ia32_rdtsc() : clock_now();
}

/* One moment on both clocks. */
struct recording_moment {
    uint64_t ticks, time;
};

/* The supervisor's hold on one. It trusts nothing in the memory, which a command may scribble on. All zeros is none. */
struct recording_reader {
    struct recording *memory;
    uint64_t capacity;
    int descriptor;
    bool counts_cycles;
    struct recording_moment created;
};

/* The processes come in the order of their first calls, and times are on the monotonic clock. It owns its arrays. */
struct recorded_processes {
    ARRAY(struct observed_process) list;
    uint64_t worked_at; /* as in the recording, or 0 */
    uint64_t missed;    /* the calls that were dropped or not asked for */
};

bool recording_create(struct recording_reader *reader, uint64_t capacity, struct error *error);
void recording_destroy(struct recording_reader *reader);

/* The command may still be running. It takes the calls in flight, and the latest `most[ring]` calls of each ring. */
struct recorded_processes recording_read(const struct recording_reader *reader, const uint64_t most[RINGS]);
struct recorded_processes recording_read_all(const struct recording_reader *reader);
void recording_free_processes(struct recorded_processes *processes);
