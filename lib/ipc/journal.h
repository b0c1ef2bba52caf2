/* The record that a worker writes and the supervisor owns, so that it outlives an abort or a SIGKILL.
 *
 * Writing makes no system call. A reader should take a
 * journal_copy: the worker may still be writing, and a broken runtime may have scribbled on it. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/function_set.h"
#include "lib/ipc/launch.h"
#include "lib/ipc/map.h"
#include "lib/ipc/relay.h"
#include "lib/ipc/shortage.h"
#include "lib/program/model/call.h"
#include "lib/program/schedule.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JOURNAL_ENTRIES = 256, /* for each thread */
    JOURNAL_READINGS = 4,
    JOURNAL_RANGES = 4096,
    JOURNAL_DERIVED = -1, /* in place of a statement: the worker added this call */
};

struct journal_entry {
    uint64_t began, ended; /* `ended` is 0 while the call is in flight */
    int32_t statement;     /* its index in the thread's section */
    int32_t status;
    uint16_t op, rule, skip;
    uint8_t form;   /* among its operation's, from 1, if its statement chose one with `via`; or 0 */
    bool may_block; /* it waits for a peer or for time, so it is never a hang */
    uint64_t arguments[MAX_ARGUMENTS];
    uint64_t result;
};

struct journal_thread {
    _Alignas(64) _Atomic uint64_t count; /* entries begun; the last is at (count - 1) % JOURNAL_ENTRIES */
    int32_t tid;
    uint32_t number; /* in the program */
    uint64_t bytes_checked, checks_unjudged, checks_skipped;
    uint64_t calls[OP_COUNT];
    uint64_t skipped[SKIP_COUNT];
    struct journal_entry entries[JOURNAL_ENTRIES];
    _Atomic bool finished;
    bool rules_reached[RULE_COUNT];
};

struct journal_range {
    uint64_t address, size;
    uint64_t born, died; /* `died` is 0 while it is live */
    uint16_t made_by, ended_by;
};

enum journal_phase {
    PHASE_LOAD,    /* the runtime's libraries */
    PHASE_STARTUP, /* until the first kernel or copy */
    PHASE_RUN,
    PHASE_CLEANUP,
    PHASE_EXIT,
};

/* Why the worker gave up. It then stops itself, so that the supervisor can take its backtrace. */
enum exit_reason {
    EXIT_REASON_NONE,
    EXIT_REASON_FINDING,
    EXIT_REASON_SIGNAL,
    EXIT_REASON_CUT_SHORT, /* through nobody's fault: as a rule, memory ran out */
    EXIT_REASON_REFUSED,   /* the program holds a call of a class that the run doesn't allow */
    EXIT_REASON_ERROR,     /* of the worker's own */
};

/* Where the runtime deleted a block that it has then used. */
struct journal_deletion {
    int32_t tid; /* 0 if that isn't known */
    uint64_t time;
    uint64_t callers[6];
};

struct journal_report {
    enum exit_reason exit_reason;
    int32_t tid;
    char kind[24], reason[40]; /* a finding's, as in its signature */
    uint16_t op, rule;
    char detail[1024];
    int32_t signal;
    bool sent_from_outside;
    uint64_t pc, address;
    uint64_t time;
    struct journal_deletion deletion;
};

/* What the process holds, and what it was denied. */
struct journal_reading {
    uint64_t reserved_bytes, mapped_bytes, largest_reservation;
    uint64_t refusals;    /* valid calls that failed for lack of resources, and that the program outlived */
    uint64_t over_budget; /* calls that were skipped for a limit of our own */
    uint64_t free_memory; /* as the last mem_info gave it */
};

struct journal_readings {
    struct journal_reading now;
    struct journal_reading taken[JOURNAL_READINGS]; /* at the first mem_info calls */
    uint32_t count;
};

struct journal {
    uint32_t thread_count;
    _Atomic bool stop; /* leave the program, and clean up */
    _Atomic bool kill_is_planned;
    _Atomic bool report_is_claimed;
    _Atomic uint32_t phase;
    _Atomic uint32_t worst_class;
    _Atomic uint64_t phase_began;
    _Atomic uint64_t device_bytes;
    struct launch launch;
    struct shortage shortage;
    struct relay relay;
    struct journal_readings readings;
    struct journal_report report;
    struct function_use functions;
    struct schedule_log schedule;
    /* For each rule: refusals with another error code than the contract's. */
    struct journal_note {
        uint32_t count;
        int32_t status, expected;
    } notes[RULE_COUNT];
    struct journal_range ranges[JOURNAL_RANGES]; /* a hash table; old freed ranges give way to new ones */
    struct map map;                              /* as it was at the end of the program */
    struct journal_thread threads[];
};

size_t journal_size(unsigned threads);
/* The descriptor is the caller's to close. */
struct journal *journal_create(unsigned threads, int *descriptor, struct error *error);
void journal_destroy(struct journal *journal, unsigned threads);
struct journal *journal_attach(int descriptor, struct error *error);
/* A private copy whose counts are in range and whose strings end. The caller frees it. */
struct journal *journal_copy(const struct journal *journal, unsigned threads);

void journal_set_phase(struct journal *journal, enum journal_phase phase);
const char *journal_phase_name(enum journal_phase phase);
/* Writes the entry, with the time, before the call is made. */
struct journal_entry *journal_begin(struct journal_thread *thread, struct journal_entry entry);
void journal_end(struct journal_entry *entry, int32_t status, uint64_t result);
/* The newest entry, or null. */
const struct journal_entry *journal_last(const struct journal_thread *thread);
/* The newest entry if it hasn't ended; else null. */
const struct journal_entry *journal_unfinished(const struct journal_thread *thread);
/* Likewise, but null for a wait on a peer or on time, which is no call of the runtime's. */
const struct journal_entry *journal_call_in_flight(const struct journal_thread *thread);

/* One writer at a time. A range is known by its address and the operation that made it. */
void journal_add_range(struct journal *journal, uint64_t address, uint64_t size, uint16_t op, uint64_t now);
void journal_end_range(struct journal *journal, uint64_t address, uint16_t made_by, uint16_t op, uint64_t now);
