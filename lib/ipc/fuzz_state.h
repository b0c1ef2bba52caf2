/* What `hipshake fuzz` shares with its engines' processes: a file that all of them map. A target that runs under an
 * engine's own command line has a private one. */
#pragma once

#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "lib/ipc/chaos.h"
#include "lib/ipc/function_set.h"
#include "lib/ipc/trial_shm.h"
#include "lib/program/mutator/mutator.h"
#include "lib/program/schedule.h"

#define FUZZ_STATE_VARIABLE "HIPSHAKE_FUZZ_STATE" /* the file */
#define FUZZ_LOG_VARIABLE "HIPSHAKE_FUZZ_LOG"     /* the file that takes a job's stderr */
#define FUZZ_SLOT_VARIABLE "HIPSHAKE_FUZZ_SLOT"   /* its place in `slow`, for a process that may step aside */
#define FUZZ_TARGET_VARIABLE "HIPSHAKE_FUZZ_TARGET"
#define FUZZ_FEATURES_VARIABLE "HIPSHAKE_FUZZ_FEATURES" /* these two are for the mutator inside afl-fuzz */
#define FUZZ_VERSION_VARIABLE "HIPSHAKE_FUZZ_VERSION"   /* of HIP */
#define FUZZ_LEFT_OUT_VARIABLE "HIPSHAKE_FUZZ_LEFT_OUT" /* a 0 or a 1 for each operation */
#define FUZZ_DEVICES_VARIABLE "HIPSHAKE_FUZZ_DEVICES"

/* An address that one input left in the runtime's tables would otherwise come back to another. */
#define FUZZ_SHAPE "va-reuse=0"
#define FUZZ_HANG_AFTER (10 * SECOND)
/* A process whose input has lasted so long steps aside: another takes over its job, while it waits to see whether that
 * is a hang. */
#define FUZZ_SLOW (500 * MILLISECOND)
#define FUZZ_MEMORY (16 * MIB) /* for one input */

enum {
    FUZZ_MAX_INPUT = 16384,
    FUZZ_MAX_LINES = 1024,
    FUZZ_MAX_SECTIONS = 8,
    FUZZ_MAX_MEETINGS = 16,
    FUZZ_HISTORY = 64,
    FUZZ_SLOTS_PER_JOB = 4, /* for its process, and for those that have stepped aside */
    FUZZ_SLOTS = FUZZ_SLOTS_PER_JOB * MAX_PROCESSES,
    FUZZ_MAX_BLOCKS = 1 << 19,
    FUZZ_BANS = 1 << 16,
    FUZZ_FINDERS = 1 << 15,
    FUZZ_MEMOS = 1 << 15,
    FUZZ_MEMO_COUNTERS = 1 << 20,
};

enum fuzz_library { FUZZ_HIP, FUZZ_ROCR, FUZZ_LIBRARIES };

/* A block is reached once any process has run it after its start, and credited once an input that did so has passed.
 * One that a process runs as it warms up is only marked as that. */
enum { BLOCK_REACHED = 1, BLOCK_CREDITED = 2, BLOCK_AT_START = 4 };

struct fuzz_coverage {
    _Atomic uint32_t in_all, reached;
    /* That file has a uint32_t for each block, which is its distance from this offset in the library. */
    uint32_t code_offset;
    char starts_file[PATH_MAX];
    _Atomic unsigned char blocks[FUZZ_MAX_BLOCKS];
    _Atomic uint16_t beside[FUZZ_MAX_BLOCKS]; /* the operation that first took the other way at a branch to it */
};

struct fuzz_state {
    size_t size; /* of this structure, in the build that made it */
    struct worker_config config;
    char target[16];
    char hits[PATH_MAX]; /* the folder for them; empty in a private state */
    uint64_t hang_after;
    bool wants_breakpoints;
    bool injects; /* the campaign has --inject */
    bool has_chaos;
    struct chaos_table chaos;

    _Atomic bool avoided[RULE_COUNT];                 /* calls under these rules are skipped */
    _Atomic bool avoided_calls[RULE_COUNT][OP_COUNT]; /* for a rule of many calls, only these are */
    _Atomic uint64_t bans[FUZZ_BANS];                 /* hashes of inputs that have failed, each at its own remainder */

    char feedback[160]; /* says which feedback is in use */
    char failure[1024]; /* a target's last error that was no finding */
    _Atomic uint64_t programs, hit_count;
    _Atomic uint64_t taken;    /* the programs of a corpus that is being measured which have been started */
    _Atomic bool has_finished; /* minimising or measuring the corpus */
    _Atomic uint64_t given_up; /* inputs that were too slow, or could not go on */
    _Atomic uint64_t calls_by_op[OP_COUNT], bytes_checked;
    _Atomic bool rules_reached[RULE_COUNT];
    _Atomic uint32_t passes[RULE_COUNT]; /* the inputs that had a call under each rule, and ran to their end */
    struct fuzz_slow {
        _Atomic bool has_stepped_aside;
        bool rules[RULE_COUNT]; /* of its input's calls */
    } slow[FUZZ_SLOTS];
    struct guide guide;
    struct function_use functions;
    struct fuzz_coverage coverage[FUZZ_LIBRARIES];
    /* The inputs that were credited with a block, each at the remainder of its hash, and numbered in order. */
    _Atomic uint32_t finder_count;
    struct fuzz_finder {
        _Atomic uint64_t hash;
        _Atomic uint32_t number;
    } finders[FUZZ_FINDERS];
    /* The counters that the corpus's inputs have set, so that a new process need not run those again. */
    struct fuzz_memo {
        _Atomic uint64_t hash;
        _Atomic uint32_t first, count; /* in memo_counters */
    } memos[FUZZ_MEMOS];
    _Atomic uint32_t memo_counter_count;
    uint16_t memo_counters[FUZZ_MEMO_COUNTERS];
};

/* A hit's file is named by the number of its rule, '-' and a hash. It holds the log of the last input's schedule, and
 * then these: the last inputs of its process, from the oldest to the one that failed. */
struct fuzz_input {
    uint64_t hash;
    uint32_t length;
    unsigned char was_called[FUZZ_MAX_LINES]; /* for each line, whether its call was made */
    bool rules[RULE_COUNT];                   /* of those calls */
    char failure[256];                        /* in the last one: what happened */
    char output[4096];                        /* in the last one: the end of what the process wrote to stderr */
    char injected[256]; /* in the last one: softgpu's line for each kind of failure that it injected into the process */
    char text[FUZZ_MAX_INPUT];
};

/* Whether a fuzz target can run it. Programs that outlive their calls, or that have company, need workers. */
bool fuzz_can_run(const struct program *program);
/* Without it, a target skips the lines of a schedule, and the mutator writes none. */
void fuzz_set_chaos(struct fuzz_state *state, bool has_chaos);
/* Maps the state in that file, for as long as the process lasts. Null on an error. */
struct fuzz_state *fuzz_state_attach(const char *path, struct error *error);
