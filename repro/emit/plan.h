/* What the model says of each statement, gathered over every round of its loops and several orders of the threads.
 * The C file has no model, so it may rely only on what held each time. */
#pragma once

#include "lib/program/cursor.h"
#include "lib/program/model/model.h"

/* The machine and the answers that a simulation supposes. */
struct world {
    enum vendor vendor;
    int version, devices;
    bool peers;
    uint64_t granularity;
    enum supposition numbers; /* that are the runtime's choice, such as a pitch */
};

/* In the order in which they are written. */
enum step_kind {
    STEP_WAIT,    /* for a device, before the call */
    STEP_CALL,    /* the statement's own */
    STEP_PIECE,   /* a part of a check's range that should hold one write */
    STEP_READ,    /* a check that expects nothing */
    STEP_RESULT,  /* what the call must have answered */
    STEP_DERIVED, /* a call of the clean-up */
    STEP_LAST_WAIT,
    STEP_REVIEW, /* of the check at `subject` */
};

enum judgement { JUDGE_SUCCESS, JUDGE_FAILURE, JUDGE_NOTHING };

#define NO_STATEMENT UINT64_MAX

/* What makes two steps the same. It is compared as bytes, so it has no padding. */
struct step_key {
    uint64_t kind, op, judgement;
    uint64_t subject; /* the index of the fill, of the check, or of the call that made the object; or NO_STATEMENT */
    uint64_t is_kept; /* the object is of some earlier round of a loop, and no name has it now */
    uint64_t start, size; /* from the subject's address, or the check's */
    uint64_t value;       /* a device, an answer, a memset's byte, or what tells like calls apart */
    uint64_t is_whole;    /* a piece is all of its check's range */
    uint64_t device;      /* of a released handle, which also gives the size */
    uint64_t origin;
    uint64_t round, follows; /* the fill's round is this, plus the counter of each loop that has a bit here */
    struct {
        uint8_t output, relation, other_output, in_granules;
        uint32_t argument;
    } result; /* as in struct expectation */
};

/* The lowest and the highest counter of each loop with which a step was taken. */
struct counter_range {
    struct counters low, high;
};

struct step {
    struct step_key key;
    enum rule_id rule;
    bool strays;    /* it names addresses that another of the program's objects may have by then */
    bool may_free;  /* a reservation, though the simulation supposed that it was refused */
    uint64_t stale; /* a bit for each of the call's arguments, in order, that named memory which was gone */
    uint64_t count;
    uint64_t first,
        last; /* of the rounds in which it was taken, counted through all loops; for a kept object, its own */
    struct counter_range *box; /* owned; null outside loops */
};

struct statement_info {
    const struct statement *statement; /* null for the end of a section, and after that for the end of its process */
    uint32_t section;
    unsigned depth;
    uint32_t loops[MAX_LOOP_DEPTH]; /* the indices of the repeats around it, outermost first */
    uint64_t times;                 /* of a repeat */
    bool has_times;
    bool is_reached, has_kept_objects, is_cleanup_irregular; /* of a clean-up */
    ARRAY(struct step) steps;
    uint32_t *slots;                     /* a hash table of the steps, numbered from 1; null while they are few */
    uint64_t answers[1 + MAX_FIELDS];    /* the result and fields that were supposed */
    bool is_used, is_used_elsewhere;     /* its name: by any statement, and by another section's */
    bool number_is_used[1 + MAX_FIELDS]; /* likewise */
};

struct process_plan {
    bool shares;     /* it sends or receives */
    bool data_races; /* so no byte can be relied on */
    bool calls_race; /* so no status can, and nobody knows what is left to clean up */
    bool allows_oom, is_undefined, has_checks;
};

struct plan {
    const struct program *program;
    struct world world;
    ARRAY(struct statement_info) statements;
    uint32_t *first_statements; /* of each section */
    struct process_plan processes[MAX_PROCESSES];
    bool sections_interact; /* by more than barriers */
    unsigned schedules;
    uint64_t most_rounds; /* of any loop */
    bool shortened;
    unsigned features;    /* that its calls need */
    int since;            /* the first release that has all their functions */
    bool relies_on_drain; /* of hipMemUnmap's */
    uint64_t longest_spins;
    uint64_t skips[SKIP_COUNT];
};

/* planner.c. Call plan_free either way. */
bool plan_make(struct plan *plan, const struct program *program, const struct world *world, struct error *error);

void plan_init(struct plan *plan, const struct program *program, const struct world *world);
void plan_free(struct plan *plan);
struct statement_info *plan_statement(const struct plan *plan, uint32_t section, size_t statement)
    __attribute__((returns_nonnull));
struct statement_info *plan_maker_of_name(const struct plan *plan, int name) __attribute__((returns_nonnull));
struct process_plan *plan_process_of(struct plan *plan, const struct statement_info *info);
/* Counts one more taking of the step. Null if the statement has too many pieces already. */
struct step *plan_note(const struct plan *plan, struct statement_info *info, const struct counters *counters,
                       const struct step_key *key, enum rule_id rule);

/* How many of the statement's rounds one round of its loop at `level` holds. */
uint64_t plan_stride(const struct plan *plan, const struct statement_info *info, unsigned level);
uint64_t plan_rounds(const struct plan *plan, const struct statement_info *info);
uint64_t plan_round(const struct plan *plan, const struct statement_info *info, const struct counters *counters);

/* The rounds in which a step was taken, if they were the same under every schedule and can be put simply. */
enum regularity { IN_EVERY_ROUND, IN_A_BOX, IN_A_RUN, IRREGULAR };
enum regularity plan_regularity(const struct plan *plan, const struct statement_info *info, const struct step *step);
