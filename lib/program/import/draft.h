/* One process on its way from observed calls to a program's text. */
#pragma once

#include "lib/program/edit.h"
#include "lib/program/import/import.h"

enum { NO_THING = -1 };

/* How far one thread had come when a call of its used a thing. */
struct thing_use {
    unsigned thread;
    uint64_t position;
};

struct thing_uses {
    ARRAY(struct thing_use) list;
};

/* An object of the application's. Its index is also that of its name. Until the draft is settled, a statement has the
 * whole address beside a name, and not an offset, so that a thing's place can still be corrected. */
struct thing {
    enum operation_id maker;
    uint64_t value, size;
    uint64_t highest; /* the end of the highest range that was used */
    bool is_pending;  /* its value isn't known yet */
    bool is_guessed;  /* its address is the lowest that was used so far */
    bool is_made_up;  /* its maker is ours */
    bool is_used, is_used_elsewhere;
    bool is_of_graph;    /* memory that each launch of a graph allocates again */
    bool is_left_out;    /* its maker has become a comment */
    int parent;          /* the thing that it ends with, or NO_THING */
    int device;          /* that was current when it was made */
    unsigned number;     /* of a node, its place in its graph; of a graph, how many nodes it has got */
    int last_nodes[2];   /* of a graph: the latest that was added, and the one before it; or NO_THING */
    uint64_t born, died; /* `died` is 0 while it is live */
    enum operation_id ended_by;
    unsigned thread;
    size_t line; /* of its maker, in that thread */
    struct thing_uses uses;
};

/* The live things of some types, and the latest dead ones, the oldest first. */
struct recent_things {
    ARRAY(int) list;
    size_t dead;
};

struct draft_line {
    struct statement statement; /* with OP_NONE for a line that is only a comment */
    const char *function;       /* the application's, or null; borrowed */
    const char *comment;        /* static storage, or null */
    bool has_succeeded;         /* it is one of the application's calls, and didn't fail there */
    bool is_implied;            /* steps.c or handovers.c has added its call */
    bool is_unsure;             /* it rests on a guess, whatever objects it names */
    bool is_misuse;             /* which only a guess has made it */
};

struct draft_thread {
    uint64_t id;
    uint64_t busy_until; /* the end of the last call of the application's thread */
    int device;
    uint64_t seen[MAX_THREADS]; /* a vector clock, in calls */
    ARRAY(struct draft_line) lines;
    int scratch;          /* 1 + the memory that its kernel nodes and host nodes write to; or 0 */
    size_t latest;        /* the line that was added last */
    unsigned captures;    /* how many it has begun and not ended */
    size_t first_capture; /* the line that began the first of those */
};

struct draft_mapping {
    uint64_t address, size;
    size_t range; /* its index in the report */
};

struct draft {
    const struct observed_process *process;
    unsigned number;
    struct import_report *report;
    struct program program; /* for its names, values and barriers; it has no statements */
    ARRAY(struct draft_thread) threads;
    ARRAY(struct thing) things;
    struct recent_things memory, objects; /* those with an address, and the others */
    ARRAY(struct draft_mapping) mappings;
    struct thing_uses null_stream, whole_process;
    uint64_t last_unknown_call; /* when the latest call that we lack began; it may have made an object */
    bool has_unsure_graph; /* a guess or a comment may have made a graph or a capture differ from the application's */
    uint64_t default_pools[MAX_DEVICES]; /* as far as they were seen */
    int pool_device;                     /* whose default pool was last asked for, plus 1; or 0 */
    unsigned names_made[TYPE_COUNT];
};

/* The call that is being translated. */
struct draft_call {
    struct draft *draft;
    const struct observed_call *observed;
    unsigned thread;
    struct draft_line line;
    const char *refusal; /* why it becomes a comment, or null */
    bool has_guess;      /* of what a structure held */
};

#define NOT_SHOWN "not all of its arguments are shown"
#define MADE_EARLIER "no call that we have is known to have made its object"

static inline struct thing *thing_at(const struct draft *draft, int index) {
    return &draft->things.items[index];
}

static inline enum object_kind thing_kind(const struct thing *thing) {
    return operation_get(thing->maker)->makes;
}

static inline const struct operation *operation_of(const struct observed_call *call) {
    return operation_get(observed_operation(call));
}

enum { LOOK_AHEAD = 1 << 14 };

/* The calls that come after this one, as far as it looks. */
#define EACH_LATER(later, call)                                                                                        \
    for (const struct observed_call *later = (call)->observed; /* NOLINT(bugprone-macro-parentheses) */                \
         (later) < (call)->draft->process->calls.items + (call)->draft->process->calls.count &&                        \
         (later) < (call)->observed + LOOK_AHEAD;                                                                      \
         (later)++)

/* steps.c */

/* Makes one call of those that are the steps of one form, and adds a call for each further object or edge that one
 * call gives. Then each call is one line of the program. */
void steps_settle(struct observed_process *process);
/* One that the import adds, just after another call of that thread. */
struct observed_call steps_imply(enum operation_id op, const struct observed_call *after);
/* Puts these calls among the process's own. Each goes by its beginning, before those that began at the same time. */
void steps_insert(struct observed_process *process, const struct observed_call *calls, size_t count);

/* handovers.c: where one process opens another's IPC handle, adds the calls that pass it on. `first` is the number of
 * the first process. */
void handovers_add(struct observed_process *processes, size_t count, unsigned first);

/* handles.c: gives the calls that made handles, graphs and descriptors the results that a trace doesn't print. */
void handles_infer(struct observed_process *process, struct import_report *report);

/* reservations.c: does the same for the reservations that are freed later. */
void reservations_infer(struct observed_process *process, struct import_report *report);

/* doubts.c: for a settled draft. Leaves out the calls that only a guess has made into misuses. After it, a
 * thing's line is no longer where it says. */
void doubts_settle(struct draft *draft);

/* devices.c: a job on one GPU of eight should run on a machine that has only one. */
void devices_renumber(struct observed_process *process, struct import_report *report);

/* things.c: what calls make and destroy. */

/* The plainest operation that makes such a thing. */
enum operation_id things_maker(enum object_kind kind, enum type type);
/* Adds the result of the thread's latest line. */
int things_add(struct draft_call *call, struct thing thing);
/* Adds a line of ours, and its result. things_settle gives it its size. */
int things_make_up(struct draft_call *call, enum object_kind kind, uint64_t value, uint64_t size);
/* Later calls then find it before any other thing that has had the same value. */
int things_make_newest(struct recent_things *recent, size_t position);
/* Whether a call that we lack may have been given the value of this dead thing. */
bool things_may_be_new(const struct draft_call *call, const struct thing *dead);
/* The thing that the call's line names with that parameter, or NO_THING. */
int things_named(const struct draft *draft, const struct statement *statement, enum parameter_id parameter);
/* Takes in what a call has made, mapped or destroyed. Its line is the thread's latest. */
void things_finish(struct draft_call *call);
/* Turns addresses into offsets, gives our own makers their sizes, and lists the ranges in the report. */
void things_settle(struct draft *draft);

/* addresses.c and objects.c. Each finds the thing that an argument names, or else NO_THING. It may add the call that
 * makes one, or refuse the call. */
int addresses_find(struct draft_call *call, enum parameter_id parameter, uint64_t value);
int objects_find(struct draft_call *call, enum parameter_id parameter, uint64_t value);
/* The memory that a kernel can read at that word of its arguments, or NO_THING. */
int addresses_find_for_kernel(struct draft_call *call, unsigned item);
/* Only a live one whose value is known. */
int objects_find_live(struct draft *draft, enum type type, uint64_t value);

/* stand_ins.c: our code in place of the application's. */

/* A fat binary for one of its variables, or a compiled kernel for one of its kernels. */
int stand_ins_make_code(struct draft_call *call, enum type type, uint64_t value);
/* Sets the arguments that only our kernel, host function or variable has. */
void stand_ins_complete(struct draft_call *call);

/* arguments.c: sets the arguments of the call's line, or refuses the call. */
void arguments_translate(struct draft_call *call);

/* translate.c: fills the threads' lines, with barriers where one thread's call follows another's on one thing. */
void translate_calls(struct draft *draft);
/* Adds a line of ours before the call, or before a capture that its thread has open, and returns it. Its one
 * argument is `parameter`, unless that is ARG_NONE. */
struct draft_line *translate_add_line(struct draft_call *call, enum operation_id op, enum parameter_id parameter,
                                      struct value value);
void translate_count_left_out(struct import_report *report, const char *function);
/* For an address, `number` is the whole of it. */
struct value translate_name(int thing, uint64_t number);
void translate_set_argument(struct draft *draft, struct statement *statement, enum parameter_id parameter,
                            struct value value);

/* fold.c: turns the lines that repeat into loops. */
void fold_loops(struct draft *draft, struct draft_thread *thread);
