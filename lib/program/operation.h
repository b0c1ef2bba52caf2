/* What a program can say. Each operation is one row, in its family's file under operations/. Parsing, the model, the
 * worker's call, the C file, the generator, the mutator and triage all follow that row. docs/architecture.md adds one
 * as an example. */
#pragma once

#include "lib/base/error.h"
#include "lib/program/parameter.h"
#include "lib/program/rule.h"

enum operation_id {
    OP_NONE,
#define X(id) OP_##id,
    EACH_OPERATION(X)
#undef X
        OP_COUNT,
};

/* In the order of clean-up. operations/kinds.c has their rows. */
enum object_kind {
    OBJECT_NONE,
#define X(id) OBJECT_##id,
    EACH_OBJECT_KIND(X)
#undef X
        OBJECT_KINDS,
};

struct kind_info {
    enum operation_id destroyer; /* with which the clean-up gives one back; none if it goes with its parent */
    const char *memory;          /* if it has an address: its name in a finding's signature */
    bool is_on_host;
    bool is_view;           /* another object may have the same address */
    bool is_own_allocation; /* the runtime asks the driver for each one, so softgpu can tell whether it is freed */
};

/* Control statements are not calls of the runtime. */
enum family {
    FAMILY_DEVICE,
    FAMILY_STREAM,
    FAMILY_EVENT,
    FAMILY_ALLOCATION,
    FAMILY_VMM,
    FAMILY_COPY,
    FAMILY_KERNEL,
    FAMILY_GRAPH,
    FAMILY_MODULE,
    FAMILY_POOL,
    FAMILY_MANAGED,
    FAMILY_IPC,
    FAMILY_CONTROL,
};

/* What a runtime may lack. */
enum feature {
    FEATURE_VMM = 1,
    FEATURE_SHARING = 2,
    FEATURE_POOLS = 4,
    FEATURE_LEGACY_STREAM = 8,
    FEATURE_DEVICES = 16, /* two or more that are alike */
    FEATURE_RECENT = 32,  /* the structures and calls of HIP 6.2 and later */
    FEATURE_MANAGED = 64,
    FEATURE_IPC = 128,
    FEATURE_RESET = 256,
    FEATURE_QUEUES = 512, /* a hardware queue for each stream */
    FEATURE_COOPERATIVE = 1024,
    FEATURE_VALUES = 2048, /* a stream can wait for one */
    FEATURE_ALL = 4095,
    /* These can disturb a GPU's other users, so hardware has them only on request. */
    FEATURES_ON_REQUEST = FEATURE_MANAGED | FEATURE_IPC | FEATURE_RESET | FEATURE_QUEUES,
};

enum { MAX_ARGUMENTS = 13, MAX_LIST = 8, MAX_FIELDS = 3 };

/* A number that a call gives besides its result. Programs name it as `result.field`. */
struct field {
    const char *name;
    /* Where it lies in the structure that the call fills. With none, it is a size_t that the call writes by itself. */
    const char *members[VENDOR_COUNT];
    bool is_int; /* and not a size_t */
};

/* One way in which a vendor's library makes the call. The first that fits a call is taken. vendor_call.h has the
 * grammar of the text, and says which forms fit. */
struct form {
    const char *text;
    enum parameter_id when; /* if set, the form is only for calls in which this is `is` */
    uint64_t is;
    struct releases releases;
    const char *api; /* the vendor's name for the call, where the text names a helper of ours */
    bool only_read;  /* it says how to read an application's call, and the worker never makes it */
};

/* How the generator comes to make a call, for an operation that none of its own moves has. */
struct row_move {
    /* Among the moves of its family, whose weights are about 1 to 8. With 0 it is a misuse, which only programs of a
     * worse class than `valid` get. */
    unsigned weight;
    enum rule_id rule; /* that the call comes under */
    /* With no script, the call gets objects that the program has, as its roles ask. This has a bit for each kind of
     * memory that its addresses may point into. */
    unsigned memory;
    /* Otherwise these lines, which must give back all that they make. See generator_expand_script. */
    const char *script;
    bool needs_one_thread;
    enum family family; /* if set, profiles weigh it as a move of this family */
};

/* Whether a call may be made while a stream that it doesn't name is capturing. */
enum capture_safety {
    UNSAFE_IN_CAPTURE,
    SAFE_IF_ALLOWED, /* by the modes of the captures and of the thread */
    SAFE_IN_CAPTURE,
};

struct model;
struct object;

struct operation {
    const char *name;
    enum family family;
    enum parameter_id parameters[MAX_ARGUMENTS + 1]; /* ends with ARG_NONE */
    unsigned needs;                                  /* enum feature */
    bool replays_on_old; /* FEATURE_RECENT only keeps it from being generated for an older HIP */
    bool bare_argument;  /* its one argument may go unnamed: `repeat 5` */

    enum type result;
    const char *result_types[VENDOR_COUNT]; /* in C, where they aren't those of `result` */
    struct field fields[MAX_FIELDS];

    /* Roles. The clean-up, races, the journal's ranges, and the default `judge` and `finish` follow from them. */
    enum object_kind makes;
    enum parameter_id destroys, changes; /* the call races with any other on that object, or on that part of it */
    enum parameter_id reads, writes;     /* the bytes at that address */

    enum operation_id work;                /* for a call that adds or changes a graph's node: what the node does */
    enum operation_id stand_in;            /* what an import makes in its place, if it can't name the call's objects */
    uint64_t (*size)(const struct call *); /* how many bytes it touches, if no argument says so */

    bool host_only;        /* the worker does it itself, with no call of the runtime's */
    bool queued;           /* it only puts work on its stream, so a capture can take it */
    bool takes_any_stream; /* also one of another device than the current one */
    bool is_query;         /* the status "not ready" is its result 0, and success is its result 1 */
    bool is_pitched;       /* its fields are the pitch that the runtime chose, and the size that follows from it */
    bool maps, unmaps;     /* its range of a reservation */
    bool loads_kernels, launches_kernel, calls_back; /* the worker's own */
    bool loads_code;                                 /* for the program */
    bool fills, checks;                              /* its range with a pattern, by a kernel or by a host function */
    bool sets_peer_access;
    bool registers; /* or unregisters, the application's own memory */
    bool adds_edge; /* to a graph */
    bool begins_capture, ends_capture;
    bool orders;                /* it records an event or waits for one, which a capture takes as edges */
    bool resets;                /* the device, and so ends the worker's own objects too */
    enum capture_safety safety; /* of a call that isn't queued */
    bool uses_nodes;            /* it touches the memory that its graph's nodes name */
    bool in_vmm_target;         /* the fuzz target `vmm` has it, though it is of another family */

    const struct form *forms[VENDOR_COUNT]; /* each list ends with an empty form; null for a control statement */
    const struct row_move *moves;           /* ends with an empty one; or null */

    /* The model's part. Any may be null.
     *
     * `judge` picks the rule. By default each stream and object must be usable, and each device must exist.
     * `begin` records what the call starts.
     * `expect` says what the results must be, with call_expect. It is called only for a call that took effect.
     * `finish` records what such a call did. By default it makes and destroys what the roles say. */
    void (*judge)(struct model *, struct call *);
    void (*begin)(struct model *, struct call *);
    void (*expect)(const struct model *, struct call *);
    void (*finish)(struct model *, struct call *);
    /* For a call that takes apart what another has built on an object: if the clean-up must make it before it destroys
     * this object, sets the arguments. */
    bool (*take_apart)(struct object *, struct call *);
    /* For a call that changes a setting: if the device's isn't at its default, sets the arguments that put it back. */
    bool (*restore)(const struct model *, int device, struct call *);
};

extern const struct operation *const operation_rows[OP_COUNT];

static inline const struct operation *operation_get(enum operation_id id) {
    return operation_rows[id < OP_COUNT ? id : OP_NONE];
}

enum operation_id operation_find(const char *name); /* OP_NONE if there is none */
const struct kind_info *kind_get(enum object_kind kind) __attribute__((returns_nonnull));

const char *family_name(enum family family);

/* A choice of operations. All zeros is every one. */
struct operation_set {
    bool is_left_out[OP_COUNT];
};

/* `list` has names of operations and of families, with commas between them. A name after a minus is left out. With no
 * other name, the rest are in. */
bool operation_set_parse(struct operation_set *set, const char *list, struct error *error);
/* Leaves out the operations that a runtime can't make. */
void operation_set_fit(struct operation_set *set, enum vendor vendor, int version);

bool operation_takes(enum operation_id id, enum parameter_id parameter);
/* The parameter that says what the call acts on: what it destroys or changes, or else a device, or else its first. */
enum parameter_id operation_subject(enum operation_id id);
/* The C type of an output: 0 is the result, and the fields follow. Null if it has no variable of its own. */
const char *operation_output_type(enum operation_id id, enum vendor vendor, unsigned output);

/* "stream-ordered pools": the first of these features. */
const char *feature_name(unsigned features);
/* "managed": how --allow names the first of these features, which must be one of those on request. */
const char *feature_keyword(unsigned features);
