#include "tests/import/same_calls.h"

#include "lib/base/units.h"
#include "lib/program/simulation.h"

#include <inttypes.h>
#include <stdlib.h>

/* A call as a simulation made it. An argument that names an object has its offset as its value. */
struct made_call {
    enum operation_id op;
    unsigned line;
    bool is_captured, is_valid;
    struct made_argument {
        uint64_t value, serial, size;
        enum object_kind kind;
    } arguments[ARG_COUNT];
};

struct listing {
    ARRAY(struct made_call) calls;
};

/* A C file asks about the machine in a process of its own, which comes first. */
static void list_call(struct interpreter_thread *thread, struct call *call) {
    const struct simulation *simulation = sim_thread_of(thread)->simulation;
    struct listing *listing = simulation->context;
    if (sim_thread_of(thread)->section + 1 != simulation->program->sections.count || call->origin != ORIGIN_PROGRAM ||
        call->skip || operation_get(call->op)->family == FAMILY_CONTROL || call_is_on_host(call))
        return;
    struct made_call *made = ARRAY_PUSH(listing->calls);
    *made = (struct made_call){call->op, call->line, call->captured, call->ruling.outcome == MUST_SUCCEED};
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        const struct object *object = call_object(call, *id);
        uint64_t value = parameter_get(*id)->is_byte ? call_value(call, *id) & 0xff : call_value(call, *id);
        made->arguments[*id] =
            object ? (struct made_argument){value - object->value, object->serial, object->size, object->kind}
                   : (struct made_argument){value};
    }
}

static bool list_calls(const struct same_calls_request *request, const struct text *text, struct listing *listing,
                       struct error *error) {
    struct program program;
    if (!program_parse(&program, "program", text_string(text), text->length, error))
        return false;
    struct simulation simulation = {
        &program,
        {VENDOR_HIP, request->version, request->devices, FEATURE_ALL, 4 * KIB, 4 * KIB, 4 * GIB, GIB, .peers = {2, 1}},
        {.calls.review = list_call},
        listing,
        UINT32_MAX};
    simulation_run(&simulation);
    program_free(&program);
    return true;
}

struct pair {
    uint64_t original, copy;
};

struct matching {
    bool is_from_trace;
    ARRAY(struct pair) pairs; /* of objects, from their first use on */
};

/* Only the extent of the application's own memory is a guess, and so is the size of a handle that is never mapped. */
static bool is_same_object(struct matching *matching, struct made_argument original, struct made_argument copy,
                           bool has_size) {
    if (original.kind != copy.kind)
        return false;
    if (original.kind == OBJECT_PAGEABLE_MEMORY || !original.serial)
        return true;
    ARRAY_EACH (pair, matching->pairs)
        if (pair->original == original.serial || pair->copy == copy.serial)
            return pair->original == original.serial && pair->copy == copy.serial &&
                   (!has_size || original.size == copy.size);
    *ARRAY_PUSH(matching->pairs) = (struct pair){original.serial, copy.serial};
    return !has_size || original.size == copy.size;
}

static bool is_hidden_by_trace(enum operation_id op, enum parameter_id id) {
    if (op == OP_MEMSET_3D || op == OP_MEMSET_3D_ASYNC)
        return id == ARG_PITCH || id == ARG_ROWS;
    return operation_get(op)->family == FAMILY_VMM &&
           (id == ARG_DEVICE || id == ARG_DEVICES || id == ARG_ACCESS || id == ARG_SHAREABLE);
}

static bool is_left_out_of_trace(enum operation_id op) {
    return op == OP_COPY_3D || op == OP_COPY_3D_ASYNC || op == OP_POOL_THRESHOLD;
}

static bool is_same_argument(struct matching *matching, const struct made_call *original, const struct made_call *copy,
                             enum parameter_id id) {
    struct made_argument one = original->arguments[id], other = copy->arguments[id];
    bool has_size = !matching->is_from_trace || one.kind != OBJECT_HANDLE || operation_get(original->op)->maps;
    if (id == ARG_WAIT || (id == ARG_HINT && !other.serial) ||
        (matching->is_from_trace && is_hidden_by_trace(original->op, id)))
        return true;
    return is_same_object(matching, one, other, has_size) &&
           (one.value == other.value || one.kind == OBJECT_PAGEABLE_MEMORY);
}

/* Our own kernels and host functions come back as those that stand for an application's. A check starts where there is
 * something to find. A trace shows no arguments of a kernel that is captured. */
static bool stands_for(struct matching *matching, const struct made_call *original, const struct made_call *copy) {
    const struct operation *operation = operation_get(original->op);
    struct made_argument address = original->arguments[original->op == OP_LAUNCH ? ARG_ARG0 : ARG_ADDR],
                         given = copy->arguments[ARG_ARG0];
    if (copy->op != (operation->calls_back ? OP_HOST_FUNCTION : OP_LAUNCH) ||
        !is_same_argument(matching, original, copy, ARG_STREAM))
        return false;
    if (operation->calls_back || (matching->is_from_trace && original->is_captured))
        return true;
    return is_same_object(matching, address, given, true) && (operation->checks || address.value == given.value);
}

static bool is_same_call(struct matching *matching, const struct made_call *original, const struct made_call *copy) {
    const struct operation *operation = operation_get(original->op);
    size_t pairs_before = matching->pairs.count;
    bool is_same = original->op == copy->op;
    if (operation->launches_kernel || operation->calls_back)
        is_same = stands_for(matching, original, copy);
    else
        for (const enum parameter_id *id = operation->parameters; *id && is_same; id++)
            is_same = is_same_argument(matching, original, copy, *id);
    matching->pairs.count = is_same ? matching->pairs.count : pairs_before;
    return is_same;
}

static bool may_be_added(enum operation_id op) {
    static const enum operation_id added[] = {OP_DEVICE_SYNC, OP_SET_DEVICE, OP_GET_DEVICE,    OP_LOAD_KERNELS,
                                              OP_HOST_ALLOC,  OP_LAUNCH,     OP_HOST_FUNCTION, OP_GET_ACCESS};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (added[i] == op)
            return true;
    return false;
}

static bool match(const struct listing *original, const struct listing *copy, struct matching *matching,
                  size_t *compared, struct error *error) {
    size_t at = 0;
    ARRAY_EACH (call, original->calls) {
        if (call->op == OP_LOAD_KERNELS || (matching->is_from_trace && is_left_out_of_trace(call->op)))
            continue;
        for (; at < copy->calls.count && !is_same_call(matching, call, &copy->calls.items[at]); at++)
            if (!may_be_added(copy->calls.items[at].op))
                return error_set(error, "line %u (%s) differs from line %u of the copy (%s)", call->line,
                                 operation_get(call->op)->name, copy->calls.items[at].line,
                                 operation_get(copy->calls.items[at].op)->name);
        if (at++ == copy->calls.count)
            return error_set(error, "the copy ends before line %u (%s)", call->line, operation_get(call->op)->name);
        ++*compared;
    }
    /* After an unmap, a C file asks for the range's access, which must be refused. */
    ARRAY_EACH (call, copy->calls)
        if (!call->is_valid && (matching->is_from_trace || call->op != OP_GET_ACCESS))
            return error_set(error, "line %u of the copy (%s) is not valid", call->line, operation_get(call->op)->name);
    return true;
}

bool same_calls_check(const struct same_calls_request *request, size_t *compared, struct error *error) {
    struct listing original = {0}, copy = {0};
    struct matching matching = {request->is_from_trace};
    *compared = 0;
    bool is_same = list_calls(request, request->original, &original, error) &&
                   list_calls(request, request->copy, &copy, error) &&
                   match(&original, &copy, &matching, compared, error);
    ARRAY_FREE(original.calls);
    ARRAY_FREE(copy.calls);
    ARRAY_FREE(matching.pairs);
    return is_same;
}
