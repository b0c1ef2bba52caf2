/* One call on its way through the model: its arguments, then the verdict, then the result.
 * A thread keeps one of these and uses it again for each call. All zeros is a fresh one. */
#pragma once

#include "lib/program/model/object.h"
#include "lib/program/model/race.h"
#include "lib/program/model/result.h"

struct operand {
    uint64_t value;
    struct object *object; /* linked: what the value was derived from, or null */
    unsigned count;        /* of a list */
    int32_t items[MAX_LIST];
};

/* Why a call isn't made. */
enum skip {
    SKIP_NONE,
    SKIP_UNSUPPORTED, /* the runtime lacks the feature */
    SKIP_UNBOUND,     /* it needs the result of a call that failed or was skipped */
    SKIP_OCCUPIED,    /* its stale or stray address belongs, or may come to belong, to something else */
    SKIP_TAINTED,     /* it would touch memory whose state is unspecified */
    SKIP_LIMIT,       /* over the memory budget, or too many streams */
    SKIP_CLASS,       /* of a worse class than the run allows */
    SKIP_COUNT,
};

/* A part of a call's range that lies in one storage. */
struct span {
    struct storage *storage; /* linked */
    uint64_t start, size;
    uint64_t position; /* in the call's range */
    bool write;
    bool host_ordered; /* the runtime may touch it at once, and not in stream order */
    bool waited_for;   /* the call doesn't return before it is done with it */
    bool starts_step;  /* of a call: a graph's launch has one step for each call that it captured */
    bool fills;        /* it gets the pattern `tag`, and not what its step read */
    bool imprecise;    /* only some of its bytes are touched, and the model doesn't follow which */
    uint64_t tag;
    /* In a graph's launch: what its node does, and the rule that tells most about that node. */
    enum operation_id work;
    enum rule_id rule;
};

/* How a result broke a rule. */
enum breach {
    BREACH_NONE,
    BREACH_FALSE_SUCCESS,
    BREACH_FALSE_FAILURE,
    BREACH_WRONG_RESULT, /* `complaint` says how */
};

enum { NO_DEVICE = -1 };

/* What the receiver's model needs to know of the allocation behind a descriptor. */
struct fd_info {
    uint64_t size;
    int32_t device;
    uint32_t shared_entry; /* its number in the shared table, from 1; or 0 */
    uint32_t cargo, exporter;
};

/* The bytes that a call moves, on one side: `depth` slices of `height` rows. A plain range is one row. */
struct shape {
    uint64_t width, height, depth;
    uint64_t pitch, rows; /* from one row to the next, in bytes; from one slice to the next, in rows */
};

/* Who asks for a call: the program, or the interpreter on its behalf. */
enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_WAIT,      /* for a device, before a call or a clean-up */
    ORIGIN_SET_UP,    /* of what the program's kernels and checks need */
    ORIGIN_CLEAN_UP,  /* it ends a capture, or destroys an object */
    ORIGIN_LAST_WAIT, /* after that */
    ORIGIN_RESTORE,   /* it puts a setting back */
};

struct call {
    /* call_reset leaves these as they are. */
    int device; /* the thread's current one */
    enum origin origin;
    unsigned thread;

    enum operation_id op;
    unsigned line; /* 0 for a call that the model derived */
    bool null_output;
    bool is_node;                        /* it stands for a graph's node, and is only judged */
    bool is_deferred;                    /* that node isn't run now, so the graph's own memory need not be backed */
    const char *via;                     /* as in its statement */
    struct operand arguments[ARG_COUNT]; /* only the operation's own are set */
    uint64_t tag;                        /* the pattern that a fill writes */

    /* From model_judge. */
    enum rule_id rule;
    struct ruling ruling;
    enum skip skip;
    int wait_for_device; /* unless NO_DEVICE: synchronise that device and judge again */
    bool trusted;        /* whether its status will be held against the rule */
    ARRAY(struct span) spans;
    struct uses uses;        /* only in a process with several threads */
    struct timeline *stream; /* that takes its work; null if it has none, or the host does it */
    bool must_be_ready;      /* of a query */
    bool captured;           /* its work goes into a graph, and doesn't run now */
    uint64_t capture;        /* the serial number of that graph */
    struct clock clock;

    /* From model_begin: what a read should find, with positions in the call's range. */
    ARRAY(struct content) expected;

    /* From model_expect. */
    unsigned expectation_count;
    struct expectation expectations[MAX_EXPECTATIONS];

    /* From the runtime. */
    int status;
    uint64_t result, fields[MAX_FIELDS];
    struct fd_info received;

    /* From model_finish. */
    struct object *made; /* linked */
    uint64_t tick;       /* of its work on `stream` */
    enum breach breach;
    char complaint[160];
};

/* Drops the last call's links, and starts one with every argument at its default. */
void call_reset(struct call *call, enum operation_id op);
void call_set_object(struct call *call, enum parameter_id parameter, struct object *object);
void call_free(struct call *call);

static inline uint64_t call_value(const struct call *call, enum parameter_id parameter) {
    return call->arguments[parameter].value;
}

static inline struct object *call_object(const struct call *call, enum parameter_id parameter) {
    return call->arguments[parameter].object;
}

/* 0 is the result, and the fields follow. */
static inline uint64_t *call_output(struct call *call, unsigned output) {
    return output ? &call->fields[output - 1] : &call->result;
}

/* Whether the host does it itself, as it does a fill or check of pageable memory. */
static inline bool call_is_on_host(const struct call *call) {
    const struct object *memory = call_object(call, ARG_ADDR);
    return operation_get(call->op)->host_only ||
           (memory && memory->kind == OBJECT_PAGEABLE_MEMORY && operation_get(call->op)->launches_kernel);
}

/* The features that its operation and its arguments need. */
unsigned call_needs(const struct call *call);

/* The size of the memory that a call has made. */
uint64_t call_made_size(const struct call *call);

/* From the first byte to just past the last; UINT64_MAX if that is too far to say. */
uint64_t shape_extent(struct shape shape);

/* `side` is ARG_ADDR, ARG_DST or ARG_SRC. */
struct shape call_shape(const struct call *call, enum parameter_id side);
/* A list of one stands for every item. */
int32_t call_item(const struct call *call, enum parameter_id parameter, unsigned index);
/* The length of the call's lists. */
unsigned call_item_count(const struct call *call);
const char *skip_name(enum skip skip);
