#include "tests/import/same_calls.h"

#include "lib/base/units.h"
#include "lib/program/simulation.h"
#include "lib/program/vendor_call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A call as a simulation made it. An argument that names an object has its offset as its value. */
struct made_call {
    enum operation_id op;
    unsigned line;
    bool is_captured, is_valid;
    const struct vendor_call *form;
    uint64_t made; /* the serial number of its result */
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
    *made = (struct made_call){call->op,
                               call->line,
                               call->captured,
                               call->ruling.outcome == MUST_SUCCEED,
                               vendor_call_choose(call, VENDOR_HIP, simulation->target.version),
                               call->made ? call->made->serial : 0};
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        const struct object *object = call_object(call, *id);
        uint64_t value = parameter_get(*id)->is_byte ? call_value(call, *id) & 0xff : call_value(call, *id);
        made->arguments[*id] =
            object ? (struct made_argument){parameter_get(*id)->type == TYPE_ADDRESS ? value - object->value : 0,
                                            object->serial, object->size, object->kind}
                   : (struct made_argument){value};
        /* A program may have several names for one node. */
        if (object && object->kind == OBJECT_NODE && object->parent)
            made->arguments[*id].serial = object->parent->serial << 32 | object->index;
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
    ARRAY(uint64_t) lost;     /* the original's objects whose makers a trace doesn't show */
    bool has_named_node;      /* so the copy's graph may differ from one that it was alike to */
};

static bool is_lost(const struct matching *matching, struct made_argument argument) {
    ARRAY_EACH (serial, matching->lost)
        if (*serial == argument.serial)
            return true;
    return false;
}

/* Only the extent of the application's own memory is a guess, and so is the size of a handle that is never mapped. */
static bool is_same_object(struct matching *matching, struct made_argument original, struct made_argument copy,
                           bool has_size) {
    if (is_lost(matching, original))
        return true; /* its stand-in is a guess */
    if (original.kind != copy.kind)
        return false;
    /* No call is seen that makes a fat binary or its kernels. A trace doesn't show which function or node is which. */
    if (original.kind == OBJECT_PAGEABLE_MEMORY || !original.serial || original.kind == OBJECT_BINARY ||
        original.kind == OBJECT_FUNCTION || (matching->is_from_trace && original.kind == OBJECT_NODE))
        return true;
    ARRAY_EACH (pair, matching->pairs)
        if (pair->original == original.serial || pair->copy == copy.serial)
            return pair->original == original.serial && pair->copy == copy.serial &&
                   (!has_size || original.size == copy.size);
    *ARRAY_PUSH(matching->pairs) = (struct pair){original.serial, copy.serial};
    return !has_size || original.size == copy.size;
}

static bool is_in_structure(const struct made_call *call, enum parameter_id id) {
    ARRAY_EACH (invocation, call->form->invocations)
        ARRAY_EACH (argument, invocation->arguments)
            ARRAY_EACH (member, argument->members)
                if (member->parameter == id && (argument->by_address || argument->kind != EXPRESSION_STRUCTURE))
                    return true;
    return false;
}

static bool is_hidden_by_trace(const struct made_call *call, enum parameter_id id) {
    if (call->op == OP_MEMSET_3D || call->op == OP_MEMSET_3D_ASYNC)
        return id == ARG_PITCH || id == ARG_ROWS;
    return is_in_structure(call, id) || call->op == OP_CAPTURE_MODE;
}

static bool calls_any(const struct made_call *call, const char *functions) {
    char word[80];
    TEXT_SET(word, " %s ", call->form->api);
    return strstr(functions, word) != NULL;
}

/* What docs/reference/import.md says that a trace omits. */
static bool is_omitted_by_trace(const struct made_call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        bool is_required = !parameter_get(*id)->optional || *id == ARG_STREAM;
        bool is_guessed = *id == ARG_ACCESS || operation_get(operation_get(call->op)->work)->calls_back ||
                          call->op == OP_CAPTURE_DEPEND;
        if (is_required && is_in_structure(call, *id) && !is_guessed)
            return true;
    }
    uint64_t byte = call->arguments[ARG_VALUE].value;
    if (strstr(call->form->api, "D8") && (byte == '\0' || byte == '\n' || byte == '\r'))
        return true;
    return calls_any(
               call,
               " hipGraphAddNode hipGraphNodeSetParams hipGraphExecNodeSetParams hipGraphAddChildGraphNode "
               "hipGraphMemcpyNodeSetParamsToSymbol hipFuncSetCacheConfig hipKernelNameRef hipGetStreamDeviceId ") ||
           call->op == OP_GRAPH_ROOT || call->op == OP_NODE_NEIGHBOUR;
}

/* A call that names a node comes back only if some node fits. */
static bool needs_lost_object(const struct matching *matching, const struct made_call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        if (parameter_get(*id)->type == TYPE_NODE ? !parameter_get(*id)->optional
                                                  : is_lost(matching, call->arguments[*id]))
            return true;
    return false;
}

/* These call no function that is traced or recorded, or give only a name, which comes back if it is used. */
static bool may_lack(const struct matching *matching, const struct made_call *call) {
    static const enum operation_id unseen[] = {OP_LOAD_KERNELS, OP_BINARY_REGISTER, OP_BINARY_UNREGISTER,
                                               OP_ERROR_NAME,   OP_CAPTURE_GRAPH,   OP_CAPTURE_LAST_NODE};
    for (size_t i = 0; i < COUNT_OF(unseen); i++)
        if (unseen[i] == call->op)
            return true;
    return matching->is_from_trace && (is_omitted_by_trace(call) || needs_lost_object(matching, call) ||
                                       (call->op == OP_EXEC_UPDATE && matching->has_named_node));
}

static bool is_same_argument(struct matching *matching, const struct made_call *original, const struct made_call *copy,
                             enum parameter_id id) {
    struct made_argument one = original->arguments[id], other = copy->arguments[id];
    bool has_size = !matching->is_from_trace || one.kind != OBJECT_HANDLE || operation_get(original->op)->maps;
    if (id == ARG_WAIT || id == ARG_THROUGH || (id == ARG_HINT && !other.serial) ||
        (matching->is_from_trace && is_hidden_by_trace(original, id)))
        return true;
    return is_same_object(matching, one, other, has_size) &&
           (one.value == other.value || one.kind == OBJECT_PAGEABLE_MEMORY || is_lost(matching, one));
}

static bool is_kernel(enum operation_id op) {
    return operation_get(op)->launches_kernel || (operation_takes(op, ARG_COMPILED) && !operation_get(op)->work);
}

static struct made_argument first_address(const struct made_call *call) {
    if (operation_takes(call->op, ARG_DST))
        return call->arguments[ARG_DST];
    return call->arguments[call->op == OP_LAUNCH ? ARG_ARG0 : ARG_ADDR];
}

/* Our own kernels and host functions come back as those that stand for an application's. A check starts where there is
 * something to find. A trace shows no arguments of a kernel that is captured, and nothing shows those of
 * hipLaunchByPtr. */
static bool stands_for(struct matching *matching, const struct made_call *original, const struct made_call *copy) {
    const struct operation *operation = operation_get(original->op);
    struct made_argument address = first_address(original), given = copy->arguments[ARG_ARG0];
    if (copy->op != (operation->calls_back ? OP_HOST_FUNCTION : OP_LAUNCH) ||
        !is_same_argument(matching, original, copy, ARG_STREAM))
        return false;
    if (operation->calls_back || (matching->is_from_trace && original->is_captured) ||
        calls_any(original, " hipLaunchByPtr "))
        return true;
    return is_same_object(matching, address, given, true) && (operation->checks || address.value == given.value);
}

/* A kernel's node or a host function's keeps its place in the graph, and the kernel reads its first allocation. */
static bool is_same_in_node(struct matching *matching, const struct made_call *original, const struct made_call *copy,
                            enum parameter_id id) {
    enum type type = parameter_get(id)->type;
    struct made_argument address = first_address(original), given = copy->arguments[ARG_SRC];
    if (id == ARG_SRC && !matching->is_from_trace)
        return is_same_object(matching, address, given, true) && address.value == given.value;
    return (type != TYPE_GRAPH && type != TYPE_NODE && type != TYPE_EXEC) ||
           is_same_argument(matching, original, copy, id);
}

static bool is_same_call(struct matching *matching, const struct made_call *original, const struct made_call *copy) {
    const struct operation *operation = operation_get(original->op);
    bool runs_code = is_kernel(operation->work) || operation_get(operation->work)->calls_back;
    size_t pairs_before = matching->pairs.count;
    bool is_same = original->op == copy->op;
    if (is_kernel(original->op) || operation->calls_back)
        is_same = stands_for(matching, original, copy);
    else
        for (const enum parameter_id *id = operation->parameters; *id && is_same; id++)
            is_same = (runs_code ? is_same_in_node : is_same_argument)(matching, original, copy, *id);
    matching->pairs.count = is_same ? matching->pairs.count : pairs_before;
    return is_same;
}

/* The worker and a C file make calls of their own, and so does the import for the code that stands in. */
static bool may_be_added(enum operation_id op) {
    static const enum operation_id added[] = {
        OP_DEVICE_SYNC, OP_SET_DEVICE,  OP_GET_DEVICE,      OP_HOST_ALLOC,      OP_LAUNCH,           OP_HOST_FUNCTION,
        OP_GET_ACCESS,  OP_MODULE_LOAD, OP_MODULE_FUNCTION, OP_BINARY_REGISTER, OP_DEVICE_PROPERTIES};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (added[i] == op)
            return true;
    return false;
}

/* A form of several steps may come back as the operations of its steps. */
static bool is_step_of(const struct made_call *original, const struct made_call *copy) {
    bool asks = (operation_get(copy->op)->safety == SAFE_IN_CAPTURE && !operation_get(copy->op)->changes) ||
                copy->op == OP_CONTEXT_BORROW;
    if (copy->op == OP_EVENT_RECORD)
        return is_kernel(original->op) && operation_takes(original->op, ARG_EVENT);
    if (copy->op == OP_CAPTURE_DEPEND || copy->op == OP_CAPTURE_JOIN)
        return original->op == OP_CAPTURE_DEPEND || original->op == OP_CAPTURE_JOIN;
    ARRAY_EACH (step, original->form->invocations)
        if (asks && (strcmp(step->symbol, copy->form->api) == 0 ||
                     (copy->op == OP_IS_CAPTURING && text_starts_with(step->symbol, "hipStreamGetCaptureInfo"))))
            return true;
    return false;
}

/* Moves `at` past the call's copy, or else to the first call that shouldn't be there. */
static bool find_copy(struct matching *matching, const struct made_call *call, const struct listing *copy, size_t *at) {
    for (; *at < copy->calls.count; ++*at) {
        const struct made_call *other = &copy->calls.items[*at];
        bool joins = call->op == OP_CAPTURE_JOIN || (call->op == OP_CAPTURE_DEPEND && matching->is_from_trace);
        if (is_same_call(matching, call, other) || (joins && other->op == OP_CAPTURE_JOIN)) {
            ++*at;
            return true;
        }
        bool may_stand_in = matching->lost.count && kind_get(operation_get(other->op)->makes)->memory;
        if (!may_be_added(other->op) && !may_stand_in && !is_step_of(call, other))
            return false;
    }
    return false;
}

/* Skips what the steps of the original's call have added after it. */
static void skip_steps(const struct made_call *call, const struct made_call *next, const struct listing *copy,
                       size_t *at) {
    while (*at < copy->calls.count && is_step_of(call, &copy->calls.items[*at]) &&
           copy->calls.items[*at].op != call->op && (!next || copy->calls.items[*at].op != next->op))
        ++*at;
}

/* After an unmap, a C file asks for the range's access, which must be refused. Pageable memory that has the address of
 * earlier memory looks like that memory, and any answer about memory that was once registered is accepted. */
static bool may_be_invalid(const struct matching *matching, const struct made_call *call) {
    if (call->op == OP_POINTER_ATTRIBUTES)
        return call->arguments[ARG_ADDR].kind == OBJECT_PAGEABLE_MEMORY;
    return !matching->is_from_trace && call->op == OP_GET_ACCESS;
}

static bool match(const struct listing *original, const struct listing *copy, struct matching *matching,
                  size_t *compared, struct error *error) {
    size_t at = 0;
    ARRAY_EACH (call, original->calls) {
        size_t end = at;
        bool is_there =
            !(matching->is_from_trace && is_omitted_by_trace(call)) && find_copy(matching, call, copy, &end);
        if (!is_there && !may_lack(matching, call) && end == copy->calls.count)
            return error_set(error, "the copy ends before line %u (%s)", call->line, operation_get(call->op)->name);
        if (!is_there && !may_lack(matching, call))
            return error_set(error, "line %u (%s) differs from line %u of the copy (%s)", call->line,
                             operation_get(call->op)->name, copy->calls.items[end].line,
                             operation_get(copy->calls.items[end].op)->name);
        if (!is_there && call->made && call->op != OP_BINARY_REGISTER && call->op != OP_CAPTURE_GRAPH)
            *ARRAY_PUSH(matching->lost) = call->made;
        matching->has_named_node |= operation_takes(call->op, ARG_NODE);
        at = is_there ? end : at;
        *compared += is_there;
        skip_steps(call, call + 1 < original->calls.items + original->calls.count ? call + 1 : NULL, copy, &at);
    }
    ARRAY_EACH (call, copy->calls)
        if (!call->is_valid && !may_be_invalid(matching, call))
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
    ARRAY_FREE(matching.lost);
    return is_same;
}
