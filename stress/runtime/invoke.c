/* Makes the call that a form describes. */
#include "stress/runtime/runtime.h"

#include <assert.h>
#include <string.h>

#ifndef __x86_64__
#error "calls are laid out for x86-64"
#endif

_Thread_local int runtime_calling_device;

enum { REGISTERS = 6, STACK_WORDS = 16, SCRATCH_WORDS = 512 };

/* By the System V convention, the first six integers and pointers go in registers, and the rest on the stack, as does
 * any structure of more than two words. A function ignores what follows its own arguments. So one type serves for all.
 */
struct stack {
    uint64_t words[STACK_WORDS];
};
typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, struct stack);

struct arguments {
    uint64_t registers[REGISTERS];
    struct stack *stack; /* only its used words are set */
    size_t registers_used, stack_used;
};

/* What one call's pointers point to. */
struct frame_of_call {
    const struct vendor_call *form;
    const struct call *call;
    uint64_t outputs[MAX_OUTPUTS];
    unsigned char *result; /* if that is a structure */
    size_t scratch_used;
    uint64_t scratch[SCRATCH_WORDS];
};

static size_t words_in(size_t bytes) {
    return (bytes + 7) / 8;
}

/* Zeros follow the last thing too, so that a runtime which reads past it fails in the same way each time. */
enum { GUARD_WORDS = 4 };

static unsigned char *take_zeros(struct frame_of_call *frame, size_t bytes) {
    uint64_t *start = frame->scratch + frame->scratch_used;
    frame->scratch_used += words_in(bytes);
    assert(frame->scratch_used + GUARD_WORDS <= SCRATCH_WORDS);
    return memset(start, 0, 8 * (words_in(bytes) + GUARD_WORDS));
}

/* Null unless the output is a temporary that is a structure, which then has its address in `outputs`. */
static const struct vendor_structure *layout_of(const struct frame_of_call *frame, unsigned output) {
    return output >= FIRST_TEMPORARY ? frame->form->layouts[output - FIRST_TEMPORARY] : NULL;
}

static uint64_t address_of_output(struct frame_of_call *frame, unsigned output) {
    if (frame->call->null_output && output == frame->form->null_output)
        return 0;
    if (layout_of(frame, output))
        return frame->outputs[output];
    return !output && frame->result ? (uint64_t)frame->result : (uint64_t)&frame->outputs[output];
}

static uint64_t value_of_output(const struct frame_of_call *frame, const struct expression *expression) {
    uint64_t value = frame->outputs[expression->output], part = 0;
    if (!expression->part)
        return value;
    memcpy(&part, (const char *)value + expression->part->offset, expression->part->size);
    return part;
}

static uint64_t plain_value(const struct frame_of_call *frame, const struct expression *expression) {
    return expression->value + call_value(frame->call, expression->parameter);
}

/* NOLINTBEGIN(misc-no-recursion): a structure's members are expressions */

static uint64_t evaluate(struct frame_of_call *frame, const struct expression *expression, unsigned item);

static uint64_t build_structures(struct frame_of_call *frame, const struct expression *expression, unsigned count) {
    size_t size = expression->structure->size;
    unsigned char *start = take_zeros(frame, count * size);
    for (unsigned item = 0; item < count; item++)
        ARRAY_EACH (member, expression->members) {
            uint64_t value = member->is_plain ? plain_value(frame, member) : evaluate(frame, member, item);
            memcpy(start + item * size + member->member->offset, &value, member->member->size);
        }
    return (uint64_t)start;
}

static uint64_t build_array(struct frame_of_call *frame, const struct expression *expression) {
    size_t size = expression->structure->size;
    unsigned char *start = take_zeros(frame, expression->members.count * size);
    for (size_t i = 0; i < expression->members.count; i++)
        memcpy(start + i * size, &(uint64_t){evaluate(frame, &expression->members.items[i], 0)}, size);
    return (uint64_t)start;
}

/* A structure yields its address. */
static uint64_t evaluate(struct frame_of_call *frame, const struct expression *expression, unsigned item) {
    if (expression->condition && !call_value(frame->call, expression->condition))
        return 0;
    switch (expression->kind) {
    case EXPRESSION_CONSTANT:
        return expression->value;
    case EXPRESSION_ARGUMENT:
        return vendor_call_argument(frame->call, expression->parameter, item + expression->item);
    case EXPRESSION_OUTPUT:
        return expression->by_address ? address_of_output(frame, expression->output)
                                      : value_of_output(frame, expression);
    case EXPRESSION_ARRAY:
        return build_array(frame, expression);
    default:
        return build_structures(frame, expression,
                                expression->kind == EXPRESSION_LIST ? call_item_count(frame->call) : 1);
    }
}

/* NOLINTEND(misc-no-recursion) */

static void pass(struct arguments *arguments, const uint64_t *words, size_t count) {
    bool in_registers = count <= 2 && arguments->registers_used + count <= REGISTERS;
    assert(in_registers || arguments->stack_used + count <= STACK_WORDS);
    for (size_t i = 0; i < count; i++)
        *(in_registers ? &arguments->registers[arguments->registers_used++]
                       : &arguments->stack->words[arguments->stack_used++]) = words[i];
}

__attribute__((no_sanitize("undefined"))) static uint64_t jump(any_function *function,
                                                               const struct arguments *arguments) {
    const uint64_t *in = arguments->registers;
    return function(in[0], in[1], in[2], in[3], in[4], in[5], *arguments->stack);
}

static int invoke(const struct runtime *runtime, struct frame_of_call *frame, const struct invocation *invocation) {
    struct stack stack;
    struct arguments arguments = {.stack = &stack};
    if (invocation->sets_output && !*invocation->symbol) {
        frame->outputs[invocation->target.output] = evaluate(frame, invocation->arguments.items, 0);
        return RUNTIME_OK;
    }
    if (!runtime->targets[invocation->number])
        return RUNTIME_NOT_SUPPORTED;
    if (invocation->is_helper)
        pass(&arguments, &(uint64_t){(uint64_t)runtime}, 1);
    ARRAY_EACH (expression, invocation->arguments) {
        if (expression->is_plain)
            pass(&arguments, &(uint64_t){plain_value(frame, expression)}, 1);
        else if (expression->kind == EXPRESSION_STRUCTURE && !expression->by_address)
            pass(&arguments, (const uint64_t *)build_structures(frame, expression, 1),
                 words_in(expression->structure->size));
        else if (expression->kind == EXPRESSION_OUTPUT && !expression->by_address && !expression->part &&
                 layout_of(frame, expression->output))
            pass(&arguments, (const uint64_t *)frame->outputs[expression->output],
                 words_in(layout_of(frame, expression->output)->size));
        else
            pass(&arguments, &(uint64_t){evaluate(frame, expression, 0)}, 1);
    }
    if (!invocation->is_helper)
        called_note(runtime->targets[invocation->number]);
    uint64_t value = jump((any_function *)runtime->targets[invocation->number], &arguments);
    if (!invocation->sets_output)
        return (int)value;
    frame->outputs[invocation->target.output] = value;
    return RUNTIME_OK;
}

static uint64_t widen(uint64_t value, bool is_int) {
    return is_int ? (uint64_t)(int64_t)(int32_t)value : value;
}

static void take_results(const struct frame_of_call *frame, struct call *call) {
    call->result = widen(frame->outputs[0], frame->form->result_is_int);
    for (size_t i = 0; i < MAX_FIELDS && operation_get(call->op)->fields[i].name; i++) {
        const struct vendor_member *member = frame->form->members[i];
        call->fields[i] = widen(frame->outputs[1 + i], operation_get(call->op)->fields[i].is_int);
        if (member && frame->result) {
            memcpy(&call->fields[i], frame->result + member->offset, member->size);
            call->fields[i] = widen(call->fields[i], member->size == sizeof(int));
        }
    }
}

/* CUDA's calls need a context, but for those that only start the driver and ask about devices. */
static bool needs_context(const struct vendor_call *form, const struct invocation *invocation) {
    return !invocation->is_helper && !form->starts_cuda;
}

static bool has_functions(const struct runtime *runtime, const struct vendor_call *form) {
    ARRAY_EACH (invocation, form->invocations)
        if (*invocation->symbol && !runtime->targets[invocation->number])
            return false;
    return true;
}

int runtime_invoke(const struct runtime *runtime, struct call *call, int version) {
    const struct operation *operation = operation_get(call->op);
    struct frame_of_call frame;
    frame.form = vendor_call_choose(call, runtime->vendor, version);
    if (call->via && frame.form && !has_functions(runtime, frame.form)) {
        call->via = NULL; /* this release lacks that function */
        frame.form = vendor_call_choose(call, runtime->vendor, version);
    }
    if (!frame.form)
        return RUNTIME_NOT_SUPPORTED;
    runtime_calling_device = call->device;
    frame.call = call;
    frame.scratch_used = 0;
    /* A structure can grow within a major release, so the library gets room to spare. */
    frame.result = frame.form->result ? take_zeros(&frame, (size_t)2 * frame.form->result->size) : NULL;
    memset(frame.outputs, 0, sizeof frame.outputs);
    frame.outputs[0] = operation->result == TYPE_DESCRIPTOR ? (uint64_t)-1 : 0;
    for (unsigned output = FIRST_TEMPORARY; output < MAX_OUTPUTS && frame.form->temporaries[0]; output++)
        if (layout_of(&frame, output))
            frame.outputs[output] = (uint64_t)take_zeros(&frame, layout_of(&frame, output)->size);
    int status = RUNTIME_OK;
    ARRAY_EACH (invocation, frame.form->invocations) {
        if (!status && runtime->vendor == VENDOR_CUDA && needs_context(frame.form, invocation))
            status = runtime_enter(runtime);
        status = status ?: invoke(runtime, &frame, invocation);
    }
    if (operation->result)
        take_results(&frame, call);
    if (!operation->is_query)
        return status;
    call->result = status == RUNTIME_OK;
    return status == RUNTIME_NOT_READY ? RUNTIME_OK : status;
}
