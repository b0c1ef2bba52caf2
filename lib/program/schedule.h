/* A program's schedule: the lines `turn`, `stall` and `run_device`, which say in what order its threads go on, and
 * where one is held inside the runtime. docs/reference/chaos.md says what they mean. Under --chaos a worker draws a
 * schedule as it goes, and logs it here, from which the lines are written. */
#pragma once

#include "lib/program/program.h"

enum { STALL_ROCR_FRAMES = 2, STALL_HIP_FRAMES = 16 }; /* of which a line has the innermost MAX_LIST */
enum { STALL_OF_PROGRAM, STALL_OF_RUNTIME };           /* whose thread is held */
enum { STALL_AT_CALL, STALL_AT_INSTRUCTION };          /* how: by a hook on an import, or by a breakpoint */
enum { SCHEDULE_STEPS = 2048, SCHEDULE_STALLS = 256 };

/* A place in the runtime, with the calls that led to it. Each frame is an offset in its library. The innermost comes
 * first, and zeros follow the last. */
struct stall_place {
    uint32_t rocr[STALL_ROCR_FRAMES], hip[STALL_HIP_FRAMES];
    uint32_t functions[STALL_HIP_FRAMES]; /* where the function of each of HIP's frames starts */
    uint32_t rocr_function;               /* and that of the first of ROCr's */
    uint32_t visit;                       /* which of the statement's visits to it, from 1 */
    uint8_t by;
    char words[43]; /* "after hsa_amd_vmem_address_free" */
};

/* Where a line goes: before that statement of that thread's section, or at its end. */
struct schedule_position {
    uint32_t thread, statement;
};

struct schedule_step {
    struct schedule_position before;
    uint32_t turn; /* or 0, for `run_device` */
};

struct schedule_stall {
    struct schedule_position before;
    struct stall_place place;
    uint32_t until;
    uint32_t line; /* of the `stall` that asked for it; 0 if the worker drew it */
    uint16_t op;   /* the call that was held, or in which a thread of the runtime's was; or none */
    uint8_t whose;
    uint64_t began, ended;
};

enum { SCHEDULE_DEADLOCKED = 8 };

/* Threads that each wait for a mutex that the next one has. */
struct schedule_deadlock {
    int tids[SCHEDULE_DEADLOCKED];
    _Atomic uint32_t count; /* 0 while there is no deadlock */
};

struct schedule_log {
    uint32_t build; /* a hash of the code of HIP and ROCr */
    bool is_drawn;
    _Atomic int blocked_tid; /* the last thread that blocked while another was held; or 0 */
    _Atomic uint32_t step_count, stall_count;
    _Atomic uint32_t stalls_in_progress;
    _Atomic uint64_t resumed_at; /* when a stall last ended */
    struct schedule_deadlock deadlock;
    struct schedule_step steps[SCHEDULE_STEPS];
    struct schedule_stall stalls[SCHEDULE_STALLS];
};

/* What a `stall` line says. */
struct stall_line {
    struct stall_place place; /* but for its functions and words */
    uint32_t until, build;
    uint32_t race; /* the function of HIP's in which the race's window lies, or 0 if that isn't known */
    uint8_t whose;
};

static inline bool schedule_is_line(enum operation_id op) {
    return op == OP_TURN || op == OP_STALL || op == OP_RUN_DEVICE;
}

static inline bool stall_has_place(const struct stall_place *place) {
    return *place->hip || *place->rocr;
}

/* Whether that process has any such line. */
bool schedule_is_given(const struct program *program, unsigned process);
/* Whether it has a stall that is known to show a race. */
bool schedule_names_race(const struct program *program, unsigned process);
struct stall_line schedule_read_stall(const struct program *program, const struct statement *statement);
void schedule_write_stall(struct program *program, struct statement *statement, const struct stall_line *line);

/* These change a program as edit.h does, and settle it. */

/* Gives that process the lines of a drawn schedule. */
void schedule_add_lines(struct program *program, unsigned process, const struct schedule_log *log);
void schedule_remove_lines(struct program *program);
/* Drops the lines that change nothing, and numbers the turns from 1. */
void schedule_tidy(struct program *program);
/* A schedule is drawn only outside loops. So this writes out the first rounds of each outermost loop, and returns
 * whether there were any. */
bool schedule_peel_loops(struct program *program);
