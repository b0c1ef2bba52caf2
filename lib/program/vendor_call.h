/* An operation's call of the vendor's library, parsed from the text of its form. The worker makes that call and the
 * emitter prints it, so a reproducer can't differ from what ran.
 *
 * The text is C, with names for the call's arguments and outputs:
 *
 *     f(...) ?: g(...)           g is called only if f succeeds, and the status is the last one's
 *     $size                      an argument
 *     $grid.1                         one item of a list
 *     _                               an argument that programs don't have, in a form that is only read
 *     &@out, &@pitch             where the result goes, and where a field does
 *     &@default_pool             where a temporary goes; a later function takes it as @default_pool
 *     @out = X, @out = f(...)    a step that sets an output, and can't fail
 *     @pitched.ptr               a member of a temporary that is a structure
 *     0, NULL, A | B, "text"     constants
 *     (void **)X                 a cast
 *     &(T){.a.b = X}, (T){...}   a structure, by address or by value
 *     (T[]){{.a = X}}            a structure for each item of the call's lists
 *     (T[]){X, Y}                an array of numbers or handles; where it is read, $dependencies is its length
 *     $prop ? X : NULL           a pointer that the program can make null
 *
 * A function that starts with hip or cu is the symbol of the vendor's library. Any other is a helper, which
 * stress/runtime/helpers.c and repro/emit/support/ both define. operations/vendor_types.c has the structures, constants
 * and temporaries. */
#pragma once

#include "lib/program/model/call.h"
#include "lib/program/operations/vendor_types.h"

/* A call's outputs are its result, then its fields, then its temporaries. */
enum { FIRST_TEMPORARY = 1 + MAX_FIELDS, MAX_OUTPUTS = FIRST_TEMPORARY + 5 };

enum expression_kind {
    EXPRESSION_CONSTANT,
    EXPRESSION_IGNORED,
    EXPRESSION_ARGUMENT,
    EXPRESSION_OUTPUT,
    EXPRESSION_STRUCTURE,
    EXPRESSION_LIST,
    EXPRESSION_ARRAY,
};

struct expression {
    /* It is a constant, or an argument that is passed as it is. So it comes to `value` plus that of `parameter`. */
    bool is_plain;
    enum parameter_id parameter;
    uint64_t value; /* of a constant */

    enum expression_kind kind;
    enum parameter_id condition; /* if set, the value is null where this argument is 0 */
    const char *cast;            /* "(void **)", or empty */
    bool by_address;

    const char *text; /* of a constant */
    unsigned item;    /* of an argument's list */
    unsigned output;
    const struct vendor_member *part; /* of a temporary that is a structure; or null for all of it */
    const struct vendor_structure *structure;
    ARRAY(struct expression) members;
    const struct vendor_member *member; /* that this expression sets, inside a structure */
};

struct invocation {
    const char *symbol; /* "cuMemFree_v2" */
    const char *name;   /* "cuMemFree", as the vendor's header lets a program write it */
    bool is_helper;
    /* A step that sets an output has no symbol and one argument, unless the value is a function's. */
    bool sets_output;
    struct expression target;
    unsigned number; /* among all invocations of this vendor's forms, from 0 */
    ARRAY(struct expression) arguments;
};

struct vendor_call {
    enum operation_id op;
    const struct form *form;
    const char *api; /* the vendor's name for the call; empty for one that the host does itself */
    ARRAY(struct invocation) invocations;
    bool always_fits, result_is_int;
    bool starts_cuda;                                /* it begins with cuInit, and so needs no context */
    bool passes_output;                              /* to the vendor by address, as `out=null` needs */
    int since;                                       /* the first release that has all its functions */
    enum parameter_id left_out[MAX_ARGUMENTS + 1];   /* the arguments that it can't pass on, ending with ARG_NONE */
    unsigned null_output;                            /* the one that `out=null` makes null */
    const struct vendor_structure *result;           /* if the result is a structure */
    const struct vendor_member *members[MAX_FIELDS]; /* of that structure, for the fields that lie in it */
    const struct vendor_temporary *temporaries[MAX_OUTPUTS - FIRST_TEMPORARY];
    const struct vendor_structure *layouts[MAX_OUTPUTS - FIRST_TEMPORARY]; /* of those that are structures */
};

/* All of it lives as long as the process. */
struct vendor_calls {
    ARRAY(struct vendor_call) list; /* in the order of the operations */
    size_t first[OP_COUNT + 1];     /* where each operation's begin */
    unsigned invocation_count;
};

const struct vendor_calls *vendor_calls_get(enum vendor vendor) __attribute__((returns_nonnull));

/* The first form that is for this release and these arguments, and leaves out only arguments that are at their
 * defaults. One that calls the function which the call names with `via` comes before the others. Null if none fits. */
const struct vendor_call *vendor_call_choose(const struct call *call, enum vendor vendor, int version);
/* Whether that release can make the operation at all. */
bool vendor_call_exists(enum operation_id op, enum vendor vendor, int version);
/* One of the functions that a statement may name with `via`, picked by `number`; or null if there is only one. */
const char *vendor_call_pick_via(enum operation_id op, int version, uint64_t number);
/* The operation's own copy of that name, if the worker can make the operation through that function of HIP's. */
const char *vendor_call_find_via(enum operation_id op, const char *function);
/* What the call passes for a parameter, or for one item of a list. */
uint64_t vendor_call_argument(const struct call *call, enum parameter_id parameter, unsigned item);

/* "hipMemUnmap". Empty for a control statement, and for what the host does itself. */
const char *vendor_call_api(enum operation_id op, enum vendor vendor);
/* The operation that stands for a function of HIP's, or OP_NONE. A launch of any kernel or host function is none. */
enum operation_id vendor_call_operation(const char *function);
