/* Reads a call from the registers, the stack and the memory of an application. */
#include "lib/program/import/decode.h"

#include <string.h>
#include <sys/param.h>

enum { REGISTERS = 6, LARGEST_STRUCTURE = 256, LARGEST_DESCRIPTOR = 1 << 20 };

static uint64_t member_of(const unsigned char *bytes, const struct vendor_member *member) {
    uint64_t value = 0;
    memcpy(&value, bytes + member->offset, member->size);
    return value;
}

static void take_members(struct decoding *decoding, const struct expression *structure, unsigned item,
                         const unsigned char *bytes) {
    ARRAY_EACH (member, structure->members)
        decode_number(decoding, member, item, member_of(bytes, member->member));
}

/* Null unless it is a temporary that is a whole structure. */
static const struct vendor_structure *layout_of(const struct vendor_call *form, const struct expression *expression) {
    bool is_temporary = expression->kind == EXPRESSION_OUTPUT && expression->output >= FIRST_TEMPORARY;
    return is_temporary && !expression->part ? form->layouts[expression->output - FIRST_TEMPORARY] : NULL;
}

/* How many registers and words of the stack the arguments so far have taken. */
struct frame_position {
    size_t registers, stack;
};

static const uint64_t *next_argument(const struct observed_frame *frame, const struct vendor_call *form,
                                     const struct expression *expression, struct frame_position *at) {
    const struct vendor_structure *whole =
        decode_is_by_value(expression) ? expression->structure : layout_of(form, expression);
    size_t words = whole && !expression->by_address ? (whole->size + 7) / 8 : 1;
    bool in_registers = words <= 2 && at->registers + words <= REGISTERS;
    const uint64_t *start = in_registers ? frame->registers + at->registers : frame->stack + at->stack;
    *(in_registers ? &at->registers : &at->stack) += words;
    return start;
}

/* An IPC handle is a descriptor in a program. Its value here is a hash of its bytes, which is no small number. */
static uint64_t hash_handle(const unsigned char *bytes, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3) + 1;
    return hash | UINT64_C(1) << 63;
}

static void take_handle(struct observed_call *call, unsigned key, const struct observed_frame *frame, uint64_t address,
                        size_t size) {
    unsigned char bytes[LARGEST_STRUCTURE];
    if (size <= sizeof bytes && frame->read(bytes, address, size))
        observed_set(call, key, 0, hash_handle(bytes, size));
}

/* The items past the form's last become further items of that one. */
static void take_array(struct decoding *decoding, const struct expression *array, uint64_t address) {
    const struct observed_frame *frame = decoding->source;
    unsigned char bytes[OBSERVED_LIST * sizeof(uint64_t)];
    size_t size = array->structure->size, last = array->members.count - 1;
    size_t count = MIN(observed_value(decoding->call, ARG_DEPENDENCIES), sizeof bytes / size);
    if (!count || !frame->read(bytes, address, count * size))
        return;
    for (size_t i = 0; i < count; i++) {
        const struct expression *member = &array->members.items[MIN(i, last)];
        decode_number(decoding, member, (unsigned)(i - MIN(i, last)), member_of(bytes + i * size, member->member));
    }
}

static void take_structures(struct decoding *decoding, const struct expression *expression, uint64_t address) {
    const struct observed_frame *frame = decoding->source;
    unsigned char bytes[LARGEST_STRUCTURE];
    size_t size = expression->structure->size;
    uint64_t count =
        expression->kind == EXPRESSION_LIST ? MIN(observed_value(decoding->call, ARG_ITEM_COUNT), MAX_LIST) : 1;
    for (unsigned item = 0; item < count; item++) {
        if (!address || size > sizeof bytes || !frame->read(bytes, address + item * size, size)) {
            decode_unseen(decoding, expression);
            return;
        }
        take_members(decoding, expression, item, bytes);
    }
}

/* A list's length may be a later argument, so this comes once the others are read. */
static void take_pointed_to(struct decoding *decoding, const struct expression *expression, const uint64_t *words) {
    const struct vendor_structure *layout = layout_of(decoding->form, expression);
    bool is_handle = layout && operation_takes(decoding->form->op, ARG_FD);
    if (is_handle && expression->by_address)
        take_handle(decoding->call, ARG_FD, decoding->source, *words, layout->size);
    else if (is_handle)
        observed_set(decoding->call, ARG_FD, 0, hash_handle((const unsigned char *)words, layout->size));
    else if (expression->kind == EXPRESSION_ARRAY)
        take_array(decoding, expression, *words);
    else if (expression->structure && !decode_is_by_value(expression))
        take_structures(decoding, expression, *words);
}

/* Some releases take a descriptor by its address. */
static void settle_descriptor(struct observed_call *call, const struct observed_frame *frame) {
    uint64_t value = observed_value(call, ARG_FD);
    int descriptor;
    if (value > LARGEST_DESCRIPTOR && frame->read(&descriptor, value, sizeof descriptor))
        observed_set(call, ARG_FD, 0, (uint64_t)descriptor);
}

static void read_arguments(struct decoding *decoding) {
    struct frame_position at = {0};
    ARRAY_EACH (expression, decoding->invocation->arguments) {
        const uint64_t *words = next_argument(decoding->source, decoding->form, expression, &at);
        if (decode_is_by_value(expression))
            take_members(decoding, expression, 0, (const unsigned char *)words);
        else
            decode_number(decoding, expression, 0, *words);
    }
    settle_descriptor(decoding->call, decoding->source);
    at = (struct frame_position){0};
    ARRAY_EACH (expression, decoding->invocation->arguments)
        take_pointed_to(decoding, expression, next_argument(decoding->source, decoding->form, expression, &at));
}

void observed_read_frame(struct observed_call *call, const struct observed_function *function,
                         const struct observed_frame *frame) {
    decode_call(call, function, read_arguments, frame);
}

/* Results */

static void read_output(struct observed_call *call, unsigned output, const struct observed_frame *frame,
                        uint64_t address) {
    const struct vendor_temporary *temporary = observed_temporary(observed_form(call), output);
    uint64_t value;
    if (frame->read(&value, address, sizeof value) &&
        (!temporary || !temporary->length || frame->read(&value, value, sizeof value)))
        observed_set(call, OBSERVED_OUTPUT, output, value);
}

/* The form's later steps say which members of a temporary are the outputs. */
static void read_layout(struct observed_call *call, const struct expression *expression,
                        const struct observed_frame *frame, uint64_t address) {
    const struct vendor_call *form = observed_form(call);
    if (operation_get(form->op)->result == TYPE_DESCRIPTOR)
        take_handle(call, OBSERVED_OUTPUT, frame, address, layout_of(form, expression)->size);
    ARRAY_EACH (step, form->invocations) {
        const struct expression *value = step->arguments.items;
        if (!*step->symbol && value->part && value->output == expression->output)
            read_output(call, step->target.output, frame, address + value->part->offset);
    }
}

/* Only objects and pitches matter to a program. HIP has just written those, so they can be read with no check. */
static void read_result(struct observed_call *call, const struct expression *expression,
                        const struct observed_frame *frame, uint64_t address) {
    const struct vendor_call *form = observed_form(call);
    const struct operation *operation = operation_get(form->op);
    uint64_t value = 0;
    if (layout_of(form, expression)) {
        read_layout(call, expression, frame, address);
    } else if (expression->output >= FIRST_TEMPORARY) {
        read_output(call, expression->output, frame, address);
    } else if (operation->result >= TYPE_ADDRESS && (!expression->output || operation->is_pitched)) {
        memcpy(&value, (const void *)address, operation->result == TYPE_DESCRIPTOR ? sizeof(int) : sizeof value);
        observed_set(call, OBSERVED_OUTPUT, expression->output, value);
    }
}

void observed_read_results(struct observed_call *call, const struct observed_frame *frame) {
    const struct vendor_call *form = observed_form(call);
    struct frame_position at = {0};
    if (!form)
        return;
    ARRAY_EACH (expression, form->invocations.items[call->step].arguments) {
        uint64_t address = *next_argument(frame, form, expression, &at), is_asked;
        if (expression->kind == EXPRESSION_OUTPUT && expression->by_address && address)
            read_result(call, expression, frame, address);
        ARRAY_EACH (member, expression->members)
            if (member->kind == EXPRESSION_OUTPUT && observed_get(call, OBSERVED_ASKED, member->output, &is_asked))
                read_output(call, member->output, frame, address + member->member->offset);
    }
}
