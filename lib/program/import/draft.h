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
    uint64_t born, died; /* `died` is 0 while it is live */
    enum operation_id ended_by;
    unsigned thread;
    size_t line; /* of its maker, in that thread */
    struct thing_uses uses;
};

struct draft_line {
    struct statement statement; /* with OP_NONE for a line that is only a comment */
    const char *function;       /* the application's, or null; borrowed */
    const char *comment;        /* static storage, or null */
    bool has_succeeded;         /* it is one of the application's calls, and didn't fail there */
    bool is_misuse;             /* of an object that was guessed */
};

struct draft_thread {
    uint64_t id;
    uint64_t busy_until; /* the end of the last call of the application's thread */
    int device;
    uint64_t seen[MAX_THREADS]; /* a vector clock, in calls */
    ARRAY(struct draft_line) lines;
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
    ARRAY(int) recent; /* the live things, and the latest dead ones, the oldest first */
    size_t recent_dead;
    ARRAY(struct draft_mapping) mappings;
    struct thing_uses null_stream, whole_process;
    uint64_t last_unknown_call; /* when the latest call that we lack began; it may have made an object */
    unsigned names_made[TYPE_COUNT];
};

/* The call that is being translated. */
struct draft_call {
    struct draft *draft;
    const struct observed_call *observed;
    unsigned thread;
    struct draft_line line;
    const char *refusal; /* why it becomes a comment, or null */
};

/* handles.c: gives the calls that made handles, graphs and descriptors the results that a trace doesn't print. */
void handles_infer(struct observed_process *process, struct import_report *report);

/* reservations.c: does the same for the reservations that are freed later. */
void reservations_infer(struct observed_process *process, struct import_report *report);

/* doubts.c: for a settled draft. Leaves out the calls that only a guess has made into misuses. */
void doubts_settle(struct draft *draft);

/* devices.c: a job on one GPU of eight should run on a machine that has only one. */
void devices_renumber(struct observed_process *process, struct import_report *report);

/* things.c */

/* The thing that an argument names, or NO_THING. It may add the call that makes one, or refuse the call. */
int things_find(struct draft_call *call, enum parameter_id parameter, uint64_t value);
/* The memory that a kernel can read at that word of its arguments, or NO_THING. */
int things_find_for_kernel(struct draft_call *call, unsigned item);
/* Takes in what a call has made, mapped or destroyed. Its line is the thread's last. */
void things_finish(struct draft_call *call);
/* Turns addresses into offsets, gives our own makers their sizes, and lists the ranges in the report. */
void things_settle(struct draft *draft);

/* translate.c: fills the threads' lines, with barriers where one thread's call follows another's on one thing. */
void translate_calls(struct draft *draft);
/* Adds a line of ours before the call, and returns it. Its one argument is `parameter`, unless that is ARG_NONE. */
struct draft_line *translate_add_line(struct draft_call *call, enum operation_id op, enum parameter_id parameter,
                                      struct value value);
void translate_count_left_out(struct import_report *report, const char *function);
void translate_set_argument(struct draft *draft, struct statement *statement, enum parameter_id parameter,
                            struct value value);

/* fold.c: turns the lines that repeat into loops. */
void fold_loops(struct draft *draft, struct draft_thread *thread);
